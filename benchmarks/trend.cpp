#include "cli/main.hpp"
#include "results/document/outputs.hpp"
#include "results/gate/gate.hpp"
#include "results/trend/read_history.hpp"
#include "results/trend/trend_document.hpp"

int main(int argc, char** argv) {
  using namespace fabmark;
  using namespace cli;
  using namespace results;
  return run_program(argc, argv, [](CommandLine& command_line) {
    command_line.describe(
        "Finds the steps and slow drifts in a series of launches, such as nightly runs. It exits 1 if a "
        "row's latest level is worse than an earlier one beyond the threshold, unless that change is "
        "accepted.",
        {"fabmark-trend nightly.csv", "fabmark-trend nightly/ --html trend.html --json trend.json",
         "fabmark-trend nightly/ --accept 2026-03-01"});
    std::vector<std::string> paths;
    CompareOptions rules;
    TrendOptions options;
    DocumentOptions outputs{.title = "fabmark trend"};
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
                      "Exit 4 if a row's latest night is far worse or missing, or it has too few nights");
    add_options(command_line, outputs);
    command_line.parse();
    recover_inputs(outputs, paths);
    if (paths.empty()) fail<UsageError>("give at least one file or folder of results (see --help)");

    VerdictWriter writer(outputs, paths);
    options.threshold = rules.threshold;
    const History history = read_history(paths, rules, use_mtime);
    const Trend trend = find_trend(history, options);
    const VerdictDocument document = document_of(trend);
    writer.write(document);
    return exit_status_of(document.conclusion, strict);
  });
}
