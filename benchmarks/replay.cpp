#include "bench/replay/replay.hpp"

#include "bench/harness/launch.hpp"

using namespace fabmark;
using namespace bench;

int main(int argc, char** argv) {
  return run_program(argc, argv, [](CommandLine& command_line) {
    command_line.describe(
        "Runs the collectives of a program or of a training step on each back end. It gives the time of each "
        "call and of the whole step, and what each back end would save.",
        {"mpirun -np 2 fabmark-replay solver.toml",
         "mpirun -np 2 fabmark-replay --model small-dense.json --dp 2 --tokens 512 --tflops 0.5",
         "fabmark-replay --model small-experts.json --tp 2 --dp 8 --ep 4 --write step.toml",
         "fabmark-replay step.toml --estimate --topology 2x8 --link-speed 100G"});
    ReplayOptions options;
    add_options(command_line, options);
    if (!parse_on_every_rank([&] { command_line.parse(), validate(command_line, options); }))
      return ExitStatus::success;
    options.sweep.timing.interval.reset();
    if (options.written_file || options.estimate) return describe_workload(command_line, options);
    return run_parsed_job(command_line, options.job, [&](Job& job) { replay(job, options); });
  });
}
