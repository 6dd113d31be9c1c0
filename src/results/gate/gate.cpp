#include "results/gate/gate.hpp"

#include "results/compare/comparison_document.hpp"

namespace fabmark::results {

void add_options(cli::CommandLine& command_line, CompareOptions& options) {
  command_line.section("Verdicts");
  command_line.value("--threshold", "PERCENT",
                     fmt::format("The smallest change that counts (default {:g})", options.threshold * 100),
                     [&options](std::string_view given) {
                       if (given.ends_with('%')) given.remove_suffix(1);
                       options.threshold = parse_real(given, 0, 100'000) / 100;
                       options.threshold_is_noise = true;
                     });
  command_line.value("--metric", "COLUMN",
                     "What to compare, such as p99, mean or mb_per_s "
                     "(default: mb_per_s for a bandwidth, otherwise p50 or else mean)",
                     [&options](std::string_view given) { options.metric = &metric_named(given); });
  command_line.suggest(joined(metrics, " ", &Metric::name));
  command_line.value("--ignore", "COLUMNS", "Match rows that differ in these, such as provider,algorithm",
                     [&options](std::string_view given) {
                       for (const auto name : split(given, ','))
                         options.ignored.insert(parse_name<KeyColumn>(name));
                     });
  command_line.suggest(joined_names<KeyColumn>(" "));
}

GateOptions parse_gate_options(cli::CommandLine& command_line, const std::string& sides_usage,
                               const std::string& sides_help) {
  GateOptions options{.outputs = {.title = command_line.program()}};
  command_line.list(sides_usage, options.sides, sides_help);
  add_options(command_line, options.compare);
  command_line.flag("--strict", options.strict,
                    "Exit 4 if a row is unclear or skipped, or has too few launches");
  add_options(command_line, options.outputs);
  command_line.parse();

  if (options.sides.size() == 1) recover_first_argument(command_line, options.outputs, options.sides);
  if (options.sides.size() != 2) {
    fail<UsageError>("expected two arguments, not {}: {}. {} (see --help)", options.sides.size(), sides_usage,
                     sides_help);
  }
  return options;
}

Gate::Gate(const GateOptions& options) : strict_(options.strict), writer_(options.outputs, options.sides) {}

ExitStatus Gate::report(const Comparison& comparison) {
  writer_.write(document_of(comparison));
  return exit_status_of(comparison.conclusion(), strict_);
}

}  // namespace fabmark::results
