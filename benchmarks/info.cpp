#include <algorithm>

#include "bench/harness/options.hpp"
#include "bench/p2p/loops/config.hpp"
#include "cli/main.hpp"
#include "results/schema/output_file.hpp"
#include "transport/provider.hpp"

using namespace fabmark;
using namespace transport;
using namespace results;
using namespace bench;

namespace {

struct Ability {
  const char* name;
  Requirement need;
};

std::vector<Ability> abilities_on(EndpointType type) {
  const auto of = [type](RunConfig config) { return config.endpoint = type, requirement_of(config); };
  std::vector<Ability> abilities{{"pingpong bandwidth", of({})}, {"--tagged", of({.tagged = true})}};
  if (type == EndpointType::dgram) return abilities;
  abilities.push_back({"rma", of({.benchmark = Benchmark::rma})});
  abilities.push_back({"writedata", of({.benchmark = Benchmark::rma, .rma_op = RmaOp::writedata})});
  abilities.push_back({"atomic", of({.benchmark = Benchmark::atomic})});
  if (type == EndpointType::rdm) abilities.push_back({"collectives", {.tagged = true, .ordered = true}});
  return abilities;
}

struct Line {
  Provider provider;
  std::vector<std::string> domains;
  std::vector<std::string> abilities;
};

void add_once(std::vector<std::string>& words, const std::string& word) {
  if (std::find(words.begin(), words.end(), word) == words.end()) words.push_back(word);
}

std::string limit_text(std::uint64_t bytes) { return bytes >= TiB ? "none" : format_bytes(bytes); }

constexpr auto line_format = "{:<14} {:<8} {:>6} {:>11} {:>8} {:>8}  {:<12} {}\n";

std::string describe(EndpointType type, const FabricOptions& filter) {
  std::vector<Line> lines;
  for (Ability& ability : abilities_on(type)) {
    ability.need.provider = filter.provider;
    ability.need.fabric = filter.fabric;
    ability.need.domain = filter.domain;
    for (const Provider& provider : find_providers(ability.need)) {
      auto line = std::find_if(lines.begin(), lines.end(),
                               [&](const Line& l) { return l.provider.name() == provider.name(); });
      if (line == lines.end()) line = lines.insert(line, {provider});
      add_once(line->domains, provider.domain());
      add_once(line->abilities, ability.name);
    }
  }
  std::string text;
  for (const Line& line : lines) {
    const ProviderLimits limits = line.provider.limits();
    text += fmt::format(line_format, line.provider.name(), name_of(type), limits.inject,
                        limit_text(limits.message), limits.transmit_queue, limits.receive_queue,
                        joined(line.domains, ","), joined(line.abilities, " "));
  }
  return text;
}

}  // namespace

int main(int argc, char** argv) {
  return cli::run_program(argc, argv, [](CommandLine& command_line) {
    FabricOptions filter;
    std::optional<EndpointType> only;
    command_line.describe(
        "The providers on this machine, fastest first, with their limits and what they can run.",
        {"fabmark-info", "fabmark-info -p tcp -e rdm"});
    command_line.text("-p,--provider", "NAME", filter.provider, "Only this provider");
    command_line.text("-f,--fabric", "NAME", filter.fabric, "Only this fabric");
    command_line.text("-d,--domain", "NAME", filter.domain, "Only this domain");
    command_line.choice<EndpointType>("-e,--endpoint", only, "Only this endpoint type");
    command_line.parse();

    std::string lines;
    for (const EndpointType type : {EndpointType::rdm, EndpointType::msg, EndpointType::dgram}) {
      if (only.value_or(type) == type) lines += describe(type, filter);
    }
    if (lines.empty()) {
      throw UsageError(explain_no_provider({.type = only.value_or(EndpointType::rdm),
                                            .provider = filter.provider,
                                            .fabric = filter.fabric,
                                            .domain = filter.domain}));
    }
    OutputFile("", "-").write_document(fmt::format("# libfabric {}; sizes in bytes\n", libfabric_version()) +
                                       fmt::format(line_format, "provider", "endpoint", "inject", "max-size",
                                                   "tx-queue", "rx-queue", "domains", "runs") +
                                       lines);
    return ExitStatus::success;
  });
}
