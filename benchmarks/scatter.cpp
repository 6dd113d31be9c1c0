#include "bench/coll/collectives.hpp"
#include "bench/coll/sweep.hpp"

using namespace fabmark;
using namespace bench;

int main(int argc, char** argv) {
  return run_program(argc, argv, [](CommandLine& command_line) {
    command_line.describe(
        "Scatter: block r of the root's input goes to rank r.",
        {"mpirun -np 2 fabmark-scatter", "mpirun -np 2 fabmark-scatter -S 1M --algorithm all"});
    CollectiveOptions options{"scatter", coll::Collective::scatter};
    return run_collective(command_line, options, describe_scatter);
  });
}
