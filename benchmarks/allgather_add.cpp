#include "bench/coll/collectives.hpp"
#include "bench/coll/overlap.hpp"

using namespace fabmark;
using namespace coll;
using namespace bench;

int main(int argc, char** argv) {
  return run_program(argc, argv, [](CommandLine& command_line) {
    command_line.describe(
        "Fused all-gather-add: out = allgather(x1 + x2), or with gather-first, allgather(x1) + x2.",
        {"mpirun -np 2 fabmark-allgather-add",
         "mpirun -np 2 fabmark-allgather-add -S 1M --order gather-first --out-dtype bf16",
         "mpirun -np 2 fabmark-allgather-add -S 4M --overlap --progress server"});
    CollectiveOptions options{"allgather-add", Collective::add_first};
    return run_overlappable(command_line, options, describe_allgather_add);
  });
}
