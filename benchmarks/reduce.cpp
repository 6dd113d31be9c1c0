#include "bench/coll/collectives.hpp"
#include "bench/coll/sweep.hpp"

using namespace fabmark;
using namespace bench;

int main(int argc, char** argv) {
  return run_program(argc, argv, [](CommandLine& command_line) {
    command_line.describe(
        "Reduce: the root ends with the element-wise reduction of all ranks' inputs.",
        {"mpirun -np 2 fabmark-reduce", "mpirun -np 2 fabmark-reduce -S 1M --root 1 --op avg"});
    CollectiveOptions options{"reduce", coll::Collective::reduce};
    return run_collective(command_line, options, describe_reduce);
  });
}
