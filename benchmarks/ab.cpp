#include "cli/main.hpp"
#include "results/gate/gate.hpp"
#include "results/gate/pairs.hpp"

int main(int argc, char** argv) {
  using namespace fabmark;
  using namespace cli;
  using namespace results;
  return run_program(argc, argv, [](CommandLine& command_line) {
    command_line.describe(
        "Compares the speed of two commands. It runs them in randomly ordered pairs, keeps what they print, "
        "and compares that as fabmark-compare does.",
        {"fabmark-ab 'old/fabmark-rma --local --csv -' 'new/fabmark-rma --local --csv -'",
         "fabmark-ab 'mpirun -np 2 old/osu_latency' 'mpirun -np 2 new/osu_latency' --out ab"});
    PairOptions runs;
    command_line.section("Launches");
    command_line.whole("--pairs", runs.pairs, 1, 100'000,
                       "Pairs of launches (default: 10, or more for many rows)");
    command_line.text("--out", "FOLDER", runs.folder,
                      "Keep the results here (default: a new temporary folder)");
    command_line.seconds("--timeout", runs.timeout,
                         fmt::format("Longest time for one launch (default {})", in_seconds(runs.timeout)));
    const GateOptions options = parse_gate_options(command_line, "'BASE COMMAND' 'NEW COMMAND'",
                                                   "Each is in quotes, and prints its results");

    Gate gate(options);
    const auto [base, candidate] = run_pairs({options.sides[0], options.sides[1]}, runs);
    return gate.run(base, candidate);
  });
}
