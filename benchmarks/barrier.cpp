#include "bench/coll/collectives.hpp"
#include "bench/coll/sweep.hpp"

using namespace fabmark;
using namespace bench;

int main(int argc, char** argv) {
  return run_program(argc, argv, [](CommandLine& command_line) {
    command_line.describe(
        "Barrier: no rank leaves before all have arrived.",
        {"mpirun -np 2 fabmark-barrier", "mpirun -np 2 fabmark-barrier -I 1000 --algorithm all"});
    CollectiveOptions options{"barrier", coll::Collective::barrier};
    return run_collective(command_line, options, describe_barrier);
  });
}
