#include "bench/coll/collectives.hpp"
#include "bench/coll/overlap.hpp"

using namespace fabmark;
using namespace bench;

int main(int argc, char** argv) {
  return run_program(argc, argv, [](CommandLine& command_line) {
    command_line.describe("Allgather: every rank ends with all ranks' blocks, in rank order.",
                          {"mpirun -np 2 fabmark-allgather",
                           "mpirun -np 2 fabmark-allgather -S 1M --algorithm all --in-place"});
    CollectiveOptions options{"allgather", coll::Collective::allgather};
    return run_overlappable(command_line, options, describe_allgather);
  });
}
