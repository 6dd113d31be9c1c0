#include <filesystem>

#include "cli/main.hpp"
#include "results/gate/gate.hpp"
#include "results/schema/file_io.hpp"
#include "results/trend/read_history.hpp"
#include "results/trend/trend_formats.hpp"
#include "results/trend/trend_page.hpp"

int main(int argc, char** argv) {
  using namespace fabmark;
  using namespace cli;
  using namespace results;
  return run_program(argc, argv, [](CommandLine& command_line) {
    command_line.describe(
        "Finds the steps and slow drifts in a series of launches, such as nightly runs. It exits 1 if a "
        "row's "
        "latest level is worse than an earlier one beyond the threshold, unless that change is accepted.",
        {"fabmark-trend nightly.csv", "fabmark-trend nightly/ --html trend.html --json trend.json",
         "fabmark-trend nightly/ --accept 2026-03-01"});
    std::vector<std::string> paths;
    CompareOptions rules;
    TrendOptions options;
    VerdictPaths verdict_paths;
    std::optional<std::string> page_path;
    std::string title = "fabmark trend";
    bool use_mtime = false;
    bool strict = false;
    command_line.list("FILE...", paths,
                      "Files or folders of anything that fabmark-compare reads, in any order");
    command_line.flag("--mtime", use_mtime,
                      "Date launches without started_at by when their files were written");
    add_options(command_line, rules);
    command_line.repeated_value("--accept", "RUN,...",
                                "Do not fail for the changes at these run ids or dates (2026-03-01)",
                                [&](std::string_view given) {
                                  for (const std::string_view name : split(given, ',')) {
                                    if (!name.empty()) options.accepted.emplace_back(name);
                                  }
                                });
    command_line.flag("--strict", strict,
                      "Exit 4 if a row has too few nights, or is not in the latest launches");
    command_line.section("Report");
    command_line.text("--html", "FILE", page_path, "Write a page with a chart over time for each row");
    command_line.text("--title", "TEXT", title, "The page's heading");
    add_options(command_line, verdict_paths);
    command_line.parse();
    recover_inputs(verdict_paths, paths);
    if (paths.empty()) fail<UsageError>("give at least one file or folder of results (see --help)");

    VerdictOutputs outputs(verdict_paths, paths);
    std::optional<OutputFile> page;
    if (page_path) {
      const auto is_page = [&](auto& path) { return path && same_file(*path, *page_path); };
      if (is_standard_output(*page_path) || std::ranges::any_of(verdict_paths, is_page))
        fail<UsageError>("--html needs a file of its own");
      if (std::filesystem::is_regular_file(*page_path) && holds_results(*page_path))
        fail<UsageError>("--html: '{}' holds results, and would be overwritten", *page_path);
      page.emplace("--html", *page_path);
    }
    options.threshold = rules.threshold;
    const History history = read_history(paths, rules, use_mtime);
    const Trend trend = find_trend(history, options);
    if (page) page->write_document(trend_page(trend, title));
    outputs.write([&](VerdictFormat format) { return trend_in(format, trend); });
    if (trend.failed()) return ExitStatus::check_failed;
    return strict && trend.inconclusive() ? ExitStatus::inconclusive : ExitStatus::success;
  });
}
