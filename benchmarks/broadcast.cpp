#include "bench/coll/collectives.hpp"
#include "bench/coll/sweep.hpp"

using namespace fabmark;
using namespace bench;

int main(int argc, char** argv) {
  return run_program(argc, argv, [](CommandLine& command_line) {
    command_line.describe(
        "Broadcast: every rank ends with the root's data.",
        {"mpirun -np 2 fabmark-broadcast", "mpirun -np 2 fabmark-broadcast -S 1M --root 1"});
    CollectiveOptions options{"broadcast", coll::Collective::broadcast};
    return run_collective(command_line, options, describe_broadcast);
  });
}
