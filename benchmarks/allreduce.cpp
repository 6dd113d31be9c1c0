#include "bench/coll/collectives.hpp"
#include "bench/coll/overlap.hpp"

using namespace fabmark;
using namespace bench;

int main(int argc, char** argv) {
  return run_program(argc, argv, [](CommandLine& command_line) {
    command_line.describe(
        "Allreduce: every rank ends with the element-wise reduction of all ranks' inputs.",
        {"mpirun -np 2 fabmark-allreduce",
         "mpirun -np 2 fabmark-allreduce --layout vector:4:8 --count 1000 --dtype bf16 --op max",
         "mpirun -np 2 fabmark-allreduce -S 4M --op avg --overlap --progress server"});
    CollectiveOptions options{"allreduce", coll::Collective::allreduce};
    return run_overlappable(command_line, options, describe_allreduce);
  });
}
