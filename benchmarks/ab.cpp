#include "cli/main.hpp"
#include "results/gate/gate.hpp"
#include "results/gate/pairs.hpp"

int main(int argc, char** argv) {
  using namespace fabmark;
  using namespace cli;
  using namespace results;
  return run_program(argc, argv, [](CommandLine& command_line) {
    command_line.describe(
        "Compares the speed of two commands. It runs them in randomly ordered pairs until a row fails, every "
        "row "
        "is decided or the time budget is spent. It keeps what they print, and gives fabmark-compare's "
        "verdicts.",
        {"fabmark-ab {old,new}'/fabmark-rma --local --duration 0.02 --csv -'",
         "fabmark-ab --wall-time 'sort base.csv' 'sort -S 1M base.csv'",
         "fabmark-ab 'mpirun -np 2 old/osu_latency' 'mpirun -np 2 new/osu_latency' --out ab"});
    PairOptions runs;
    command_line.section("Launches");
    command_line.flag("--wall-time", runs.by_wall_time,
                      "Judge the commands' run time, and discard what they print");
    command_line.seconds("--budget", runs.limits.budget,
                         fmt::format("Time for all launches (default {}, or {} pairs if those take longer)",
                                     in_seconds(default_budget), pairs_before_default_budget));
    command_line.whole("--pairs", runs.limits.pairs, 1, 100'000,
                       "Run exactly this many pairs; with --budget, at most this many");
    command_line.text("--out", "FOLDER", runs.folder,
                      "Keep the results here (default: a new temporary folder)");
    command_line.flag("--append", runs.append, "Add to the pairs that the same commands left in --out");
    command_line.seconds("--timeout", runs.timeout,
                         fmt::format("Longest time for one launch (default {})", in_seconds(runs.timeout)));
    const GateOptions options = parse_gate_options(command_line, "'BASE COMMAND' 'NEW COMMAND'",
                                                   "Each is in quotes, and prints its results");

    Gate gate(options);
    return gate.report(run_pairs({options.sides[0], options.sides[1]}, runs, options.compare));
  });
}
