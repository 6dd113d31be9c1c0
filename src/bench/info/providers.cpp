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

void add_providers(EndpointType type, const FabricOptions& filter, cli::TextTable& table) {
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
  for (const ListedProvider& line : lines) {
    const ProviderLimits limits = line.provider.limits();
    table.rows.push_back(
        {{line.provider.name(), std::string(name_of(type)), std::to_string(limits.inject),
          limit_text(limits.message), std::to_string(limits.transmit_queue),
          std::to_string(limits.receive_queue), joined(line.domains, ","), joined(line.abilities, " ")}});
  }
}

/// For a terminal, where the whole list is too long: "all", or "all but atomic".
void shorten_abilities(cli::TextTable& table) {
  for (cli::TextTable::Row& row : table.rows) {
    const Words own = words_of(row.cells.back());
    std::string lacking;
    for (const Ability& ability : abilities_on(EndpointType::rdm)) {
      if (std::ranges::count(own, words_of(ability.name)[0]) == 0) append_word(lacking, ability.name);
    }
    if (words_of(lacking).size() < own.size())
      row.cells.back() = lacking.empty() ? "all" : "all but " + lacking;
  }
}

}  // namespace

std::string describe_providers(const FabricOptions& filter, std::optional<EndpointType> only,
                               const cli::Terminal& terminal) {
  cli::TextTable table{{{"provider"},
                        {"endpoint"},
                        {"inject", true},
                        {"max-size", true},
                        {"tx-queue", true, false, true},
                        {"rx-queue", true, false, true},
                        {"domains", false, true},
                        {"runs", false, true}}};
  for (const EndpointType type : {EndpointType::rdm, EndpointType::msg, EndpointType::dgram}) {
    if (only.value_or(type) == type) add_providers(type, filter, table);
  }
  if (table.rows.empty())
    throw UsageError(explain_no_provider(filter.narrow({.type = only.value_or(EndpointType::rdm)})));
  if (terminal) {
    shorten_abilities(table);
    table.moves_last_column = false;
  }
  return fmt::format("# libfabric {}; sizes in bytes\n", libfabric_version()) + table.text(terminal);
}

}  // namespace fabmark::bench
