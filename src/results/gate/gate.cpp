#include "results/gate/gate.hpp"

#include <algorithm>
#include <filesystem>
#include <future>

#include "results/compare/verdict_formats.hpp"
#include "results/import/read_results.hpp"
#include "results/schema/file_io.hpp"

namespace fabmark::results {
namespace {

struct VerdictFormat {
  const char* option;
  const char* help;
  std::string (*text_of)(const Comparison&);
};

constexpr std::array<VerdictFormat, 3> verdict_formats{{
    {"--markdown", "Write Markdown for a pull request", markdown_verdicts},
    {"--junit", "Write JUnit XML", junit_verdicts},
    {"--json", "Write JSON", json_verdicts},
}};

/// In `--json BASE NEW`, the parser takes BASE for the option's file. This makes it the first side again.
void recover_base_argument(const std::vector<std::string>& arguments, GateOptions& options) {
  if (options.sides.size() != 1) return;
  for (std::size_t i = 0; i < verdict_formats.size(); ++i) {
    std::optional<std::string>& output = options.outputs[i];
    const std::array<std::string, 3> words{verdict_formats[i].option, output.value_or(""), options.sides[0]};
    if (std::search(arguments.begin(), arguments.end(), words.begin(), words.end()) == arguments.end())
      continue;
    options.sides.insert(options.sides.begin(), words[1]);
    output.emplace("-");
    return;
  }
}

}  // namespace

void add_options(cli::CommandLine& command_line, CompareOptions& options) {
  command_line.section("Verdicts");
  command_line.value("--threshold", "PERCENT",
                     fmt::format("The smallest change that counts (default {:g})", options.threshold * 100),
                     [&options](std::string_view given) {
                       if (given.ends_with('%')) given.remove_suffix(1);
                       options.threshold = parse_real(given, 0, 100'000) / 100;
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
  GateOptions options;
  command_line.list(sides_usage, options.sides, sides_help);
  add_options(command_line, options.compare);
  command_line.flag("--strict", options.strict,
                    "Exit 4 if a row is unclear or skipped, or has too few launches");
  command_line.section("Output (without FILE, to standard output in place of the table)");
  for (std::size_t i = 0; i < verdict_formats.size(); ++i) {
    command_line.optional_value(
        verdict_formats[i].option, "FILE", verdict_formats[i].help, [&options, i](std::string_view given) {
          options.outputs[i] = given.empty() || is_standard_output(std::string(given)) ? "-" : given;
        });
  }
  command_line.parse();

  recover_base_argument(command_line.arguments(), options);
  if (options.sides.size() != 2) {
    fail<UsageError>("expected two arguments, not {}: {}. {} (see --help)", options.sides.size(), sides_usage,
                     sides_help);
  }
  if (std::count(options.outputs.begin(), options.outputs.end(), "-") > 1) {
    fail<UsageError>(
        "only one of --markdown, --junit and --json can write to standard output; give the others a file");
  }
  return options;
}

Gate::Gate(const GateOptions& options) : options_(options) {
  for (std::size_t i = 0; i < files_.size(); ++i) {
    if (!options.outputs[i]) continue;
    const char* option = verdict_formats[i].option;
    require_not_an_input(option, *options.outputs[i], options.sides);
    files_[i].emplace(option, *options.outputs[i]);
    for (std::size_t j = 0; j < i; ++j) {
      if (files_[j] && same_file(*options.outputs[j], *options.outputs[i])) {
        fail<UsageError>("{} and {} name the same file", verdict_formats[j].option, option);
      }
    }
  }
}

ExitStatus Gate::run(const std::string& base, const std::string& candidate) {
  auto loading = std::async(std::launch::async, ResultSet::load, candidate);
  const ResultSet before = ResultSet::load(base);
  const Comparison comparison = compare(before, loading.get(), options_.compare);

  for (std::size_t i = 0; i < files_.size(); ++i) {
    if (files_[i]) files_[i]->write_document(verdict_formats[i].text_of(comparison));
  }
  if (std::count(options_.outputs.begin(), options_.outputs.end(), "-") == 0) {
    OutputFile("", "-").write_document(terminal_verdicts(comparison));
  }
  if (comparison.failed()) return ExitStatus::check_failed;
  return options_.strict && comparison.inconclusive() ? ExitStatus::inconclusive : ExitStatus::success;
}

void require_not_an_input(const std::string& option, const std::string& output,
                          const std::vector<std::string>& inputs) {
  std::error_code absent;
  if (output == "-" || !std::filesystem::exists(output, absent)) return;
  for (const std::string& input : inputs) {
    if (!std::filesystem::exists(input, absent)) continue;
    InputFiles files = input_files(input);
    files.results.insert(files.results.end(), files.samples.begin(), files.samples.end());
    for (const std::filesystem::path& file : files.results) {
      if (same_file(output, file))
        fail<UsageError>("{}: '{}' is also an input, and would be overwritten", option, output);
    }
  }
}

}  // namespace fabmark::results
