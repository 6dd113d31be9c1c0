#include "bench/coll/collectives.hpp"
#include "bench/coll/overlap.hpp"

using namespace fabmark;
using namespace bench;

int main(int argc, char** argv) {
  return run_program(argc, argv, [](CommandLine& command_line) {
    command_line.describe("Reduce-scatter: rank r ends with the reduction of block r of all ranks' inputs.",
                          {"mpirun -np 2 fabmark-reduce-scatter",
                           "mpirun -np 2 fabmark-reduce-scatter -S 1M --dtype int64 --op min"});
    CollectiveOptions options{"reduce-scatter", coll::Collective::reduce_scatter};
    return run_overlappable(command_line, options, describe_reduce_scatter);
  });
}
