#include "bench/profile/profile.hpp"

#include "cli/main.hpp"

using namespace fabmark;

int main(int argc, char** argv) {
  return cli::run_program(argc, argv, [](cli::CommandLine& command_line) {
    command_line.describe(
        "Runs an unchanged MPI program, and says where its time goes. It tells waiting for a late rank from "
        "the transfer itself, and writes the collectives as a workload file for fabmark-replay.",
        {"mpirun -np 2 fabmark-profile ./solver",
         "mpirun -np 2 fabmark-profile -o solver.toml ./solver -I 3"});
    return bench::run_profiled(command_line);
  });
}
