#include <algorithm>

#include "bench/info/info.hpp"
#include "bench/p2p/loops/config.hpp"
#include "transport/provider.hpp"

namespace fabmark::bench {
namespace {

using namespace transport;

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

struct ListedProvider {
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
  std::vector<ListedProvider> lines;
  for (const Ability& ability : abilities_on(type)) {
    for (const Provider& provider : find_providers(filter.narrow(ability.need))) {
      auto line = std::find_if(lines.begin(), lines.end(),
                               [&](const ListedProvider& l) { return l.provider.name() == provider.name(); });
      if (line == lines.end()) line = lines.insert(line, {provider});
      add_once(line->domains, provider.domain());
      add_once(line->abilities, ability.name);
    }
  }
  std::string text;
  for (const ListedProvider& line : lines) {
    const ProviderLimits limits = line.provider.limits();
    text += fmt::format(line_format, line.provider.name(), name_of(type), limits.inject,
                        limit_text(limits.message), limits.transmit_queue, limits.receive_queue,
                        joined(line.domains, ","), joined(line.abilities, " "));
  }
  return text;
}

}  // namespace

std::string describe_providers(const FabricOptions& filter, std::optional<EndpointType> only) {
  std::string lines;
  for (const EndpointType type : {EndpointType::rdm, EndpointType::msg, EndpointType::dgram}) {
    if (only.value_or(type) == type) lines += describe(type, filter);
  }
  if (lines.empty())
    throw UsageError(explain_no_provider(filter.narrow({.type = only.value_or(EndpointType::rdm)})));
  return fmt::format("# libfabric {}; sizes in bytes\n", libfabric_version()) +
         fmt::format(line_format, "provider", "endpoint", "inject", "max-size", "tx-queue", "rx-queue",
                     "domains", "runs") +
         lines;
}

}  // namespace fabmark::bench
