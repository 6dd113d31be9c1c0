#include "results/accept/accept.hpp"

#include "cli/main.hpp"

int main(int argc, char** argv) {
  using namespace fabmark;
  using namespace cli;
  using namespace results;
  return run_program(argc, argv, [](CommandLine& command_line) {
    command_line.describe(
        "Holds results against absolute limits. It runs the command of each check in a TOML file, or judges "
        "results that fabmark-compare reads, and exits 1 if any check fails. To accept a new cluster, start "
        "from examples/cluster.toml, which is installed with the manual.",
        {"fabmark-accept --write-limits limits.toml --margin 10 base.csv",
         "fabmark-accept limits.toml new.csv --junit accept.xml --html accept.html"});
    const AcceptOptions options = parse_accept_options(command_line);
    return options.new_limits ? write_limits(options) : give_verdicts(options);
  });
}
