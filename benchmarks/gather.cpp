#include "bench/coll/collectives.hpp"
#include "bench/coll/sweep.hpp"

using namespace fabmark;
using namespace bench;

int main(int argc, char** argv) {
  return run_program(argc, argv, [](CommandLine& command_line) {
    command_line.describe(
        "Gather: the root ends with all ranks' blocks, in rank order.",
        {"mpirun -np 2 fabmark-gather", "mpirun -np 2 fabmark-gather --counts 1000,0 --root 1"});
    CollectiveOptions options{"gather", coll::Collective::gather};
    return run_collective(command_line, options, describe_gather);
  });
}
