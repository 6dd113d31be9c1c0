#include "coll/select/table_file.hpp"

#include <cstdlib>
#include <filesystem>

#include "coll/algorithms/catalog.hpp"
#include "util/text_file.hpp"

namespace fabmark::coll {
namespace {

/// Ten times the topology of a million ranks in nodes of eight, and 30,000 rules.
constexpr std::uint64_t most_table_bytes = 4 * MiB;

TuningTable read_table(const std::string& path) {
  std::error_code error;
  // Opening a named pipe could wait for ever.
  if (!std::filesystem::is_regular_file(path, error))
    throw UsageError(error ? error.message() : "it is not a regular file");
  TuningTable table = TuningTable::parse(TextFile(path).read_all(most_table_bytes));
  for (const TuningRule& rule : table.rules) try {
      require_algorithm(rule.collective, rule.choices.algorithm);
    } catch (const UsageError& unknown) {
      fail<UsageError>("line {}: {}", rule.line, unknown.what());
    }
  return table;
}

}  // namespace

TuningTable load_tuning_table(bootstrap::MpiBootstrap& bootstrap, const topo::Topology& topology) {
  const char* variable = std::getenv(tuning_variable);
  const std::string path = variable != nullptr ? variable : "";
  TuningTable table;
  bootstrap.together([&] {
    if (path.empty()) return;
    try {
      table = read_table(path);
      if (table.topology == TuningTable::any_topology || table.topology == topology.nodes_and_sockets())
        return;
      fail<UsageError>(
          "it was made for topology {}, but this job has {} (the ranks of each node). Run "
          "fabmark-tune on this job's ranks, or write 'topology any'",
          table.topology, topology.nodes_and_sockets());
    } catch (const UsageError& error) {
      fail<UsageError>("{}={}: {}", tuning_variable, path, error.what());
    }
  });

  const auto checksum = static_cast<std::uint32_t>(std::hash<std::string>()(table.text()));
  const std::string summary = path.empty() ? "unset" : fmt::format("a table with checksum {:08x}", checksum);
  bootstrap.require_same(std::array{bootstrap::OptionValue{tuning_variable, summary}});
  return table;
}

}  // namespace fabmark::coll
