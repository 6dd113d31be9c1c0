#include "cli/main.hpp"
#include "results/gate/gate.hpp"

int main(int argc, char** argv) {
  using namespace fabmark;
  using namespace cli;
  using namespace results;
  return run_program(argc, argv, [](CommandLine& command_line) {
    command_line.describe(
        "Says which rows of NEW are slower than in BASE. It exits 1 if any is slower, missing or wrong. It "
        "reads fabmark's results and the output of fabtests, fi_pingpong, OSU, IMB, nccl-tests, rccl-tests, "
        "perftest, "
        "ucx_perftest and iperf3. A sample "
        "is one launch, so give each side about ten.",
        {"fabmark-compare base.csv new.csv", "fabmark-compare main/ branch/ --metric p99 --threshold 10",
         "fabmark-compare main/ branch/ --markdown comment.md --junit gate.xml"});
    const GateOptions options =
        parse_gate_options(command_line, "BASE NEW", "Each is a file or a folder of files");
    Gate gate(options);
    return gate.report(compare_files(options.sides[0], options.sides[1], options.compare));
  });
}
