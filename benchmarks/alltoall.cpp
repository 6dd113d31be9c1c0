#include "bench/coll/collectives.hpp"
#include "bench/coll/sweep.hpp"

using namespace fabmark;
using namespace bench;

int main(int argc, char** argv) {
  return run_program(argc, argv, [](CommandLine& command_line) {
    command_line.describe("All-to-all: block r of each rank's input goes to rank r.",
                          {"mpirun -np 2 fabmark-alltoall", "mpirun -np 2 fabmark-alltoall -S 1M --in-place",
                           "mpirun -np 2 fabmark-alltoall -S 1M --zipf 1"});
    CollectiveOptions options{"alltoall", coll::Collective::alltoall};
    command_line.real("--zipf", options.zipf, 0, 10,
                      "A skewed load, as in mixture-of-experts models: rank r's share of every input is in "
                      "proportion to 1 / (r + 1) to this power");
    return run_collective(command_line, options, describe_alltoall);
  });
}
