#include "cli/main.hpp"
#include "results/gate/gate.hpp"
#include "results/html/page.hpp"
#include "results/import/read_results.hpp"

int main(int argc, char** argv) {
  using namespace fabmark;
  using namespace cli;
  using namespace results;
  return run_program(argc, argv, [](CommandLine& command_line) {
    command_line.describe(
        "Draws results as one HTML file that needs no network. Each file or folder is one run, and runs are "
        "overlaid. Runs on several numbers of ranks get charts of time against ranks. Two runs are also "
        "compared "
        "row by row, with the first as BASE.",
        {"fabmark-report allreduce.csv -o report.html", "fabmark-report results.csv samples.csv",
         "fabmark-report main/ branch/ -o report.html"});
    std::vector<std::string> paths;
    std::string output = "report.html";
    std::string title = "fabmark report";
    CompareOptions options;
    command_line.list(
        "FILE...", paths,
        "Anything that fabmark-compare reads, the results of fabmark-links, and files of --samples");
    command_line.text("-o,--output", "FILE", output,
                      "The page to write; - is standard output (default report.html)");
    command_line.text("--title", "TEXT", title, "The page's heading");
    add_options(command_line, options);
    command_line.parse();
    if (paths.empty()) fail<UsageError>("give at least one file or folder of results (see --help)");

    DocumentFile page("-o", output, paths);
    std::vector<ResultSet> runs;
    std::vector<std::filesystem::path> samples;
    for (const std::string& path : without_copies(paths)) {
      const InputFiles files = input_files(path);
      if (!files.results.empty()) runs.push_back(ResultSet::load(path));
      samples.insert(samples.end(), files.samples.begin(), files.samples.end());
    }
    page.write(report_page(runs, title, options, read_traces(samples, runs)));
    return ExitStatus::success;
  });
}
