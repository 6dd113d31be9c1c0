#include "bench/coll/collectives.hpp"
#include "bench/coll/overlap.hpp"

using namespace fabmark;
using namespace bench;

int main(int argc, char** argv) {
  return run_program(argc, argv, [](CommandLine& command_line) {
    command_line.describe("All-to-all: block r of each rank's input goes to rank r.",
                          {"mpirun -np 2 fabmark-alltoall", "mpirun -np 2 fabmark-alltoall -S 1M --in-place",
                           "mpirun -np 2 fabmark-alltoall -S 1M --zipf 1",
                           "mpirun -np 2 fabmark-alltoall -S 1M --zipf 1 --combine --dtype fp8"});
    CollectiveOptions options{"alltoall", coll::Collective::alltoall};
    return run_overlappable(command_line, options, describe_alltoall);
  });
}
