#include "bench/numerics/numerics.hpp"

using namespace fabmark;
using namespace bench;

int main(int argc, char** argv) {
  return run_program(argc, argv, [](CommandLine& command_line) {
    command_line.describe(
        "How each back end's allreduce rounds, and whether it gives the same bits on all ranks, when "
        "repeated and at any length.",
        {"mpirun -np 3 fabmark-numerics --dtype bf16",
         "mpirun -np 4 fabmark-numerics --topology 2,2 --backend hybrid --algorithm all -S 64K"});
    return run_numerics(command_line);
  });
}
