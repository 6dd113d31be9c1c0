#include "bench/tune/tune.hpp"

using namespace fabmark;
using namespace bench;

int main(int argc, char** argv) {
  return run_program(argc, argv, [](CommandLine& command_line) {
    command_line.describe(
        "Finds the fastest way to run each collective on this job's ranks, with the output read, and writes "
        "down those that clearly beat the default: for fabmark's hybrid back end, or for Open MPI.",
        {"mpirun -np 2 fabmark-tune -o tuning.txt",
         "mpirun -np 2 fabmark-tune --mpi-rules rules.txt --collective allreduce,reduce-scatter",
         "mpirun -np 2 fabmark-tune solver.toml -o tuning.txt",
         "mpirun -np 2 fabmark-tune --print --collective allreduce"});
    TuneOptions options;
    add_options(command_line, options);
    return run_job(command_line, options.job, [&](Job& job) { tune(job, options); });
  });
}
