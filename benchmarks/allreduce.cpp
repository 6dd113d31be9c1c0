#include "bench/coll/collectives.hpp"
#include "bench/coll/overlap.hpp"
#include "compute/layout/layouts.hpp"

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
    command_line.value("--layout", "LAYOUT",
                       "vector:BLOCK:STRIDE, indexed:OFFSET+LENGTH,...[:EXTENT] or empty, in elements",
                       [&options](std::string_view given) {
                         compute::parse_layout(given, options.type);
                         options.layout = given;
                       });
    return run_overlappable(command_line, options, describe_allreduce);
  });
}
