#include "bench/coll/collectives.hpp"
#include "bench/coll/overlap.hpp"
#include "bench/coll/sweep.hpp"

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
    bool overlap = false;
    Computation computation;
    command_line.value("--order", joined_names<Order>("|"), "Add before gathering (default), or after",
                       [&](std::string_view given) {
                         options.collective = parse_name<Order>(given) == Order::add_first
                                                  ? Collective::add_first
                                                  : Collective::gather_first;
                       });
    command_line.choice<DataType>("--out-dtype", options.out_type, "The output's type (default: --dtype)");
    command_line.flag("--overlap", overlap, "Measure how much is hidden behind computation");
    command_line.real("--compute-us", computation.microseconds, 0, 1e7,
                      "Computation for each tile; implies --overlap (default: as long as the transfer)");
    command_line.choice<ComputeKind>("--compute-kind", computation.kind,
                                     "Fixed arithmetic (default), or a fixed time, as on an accelerator");
    return run_collective(
        command_line, options, describe_allgather_add, [&](const CollectiveOptions& parsed) {
          return overlap || computation.microseconds ? overlapped(computation) : blocking_runs(parsed);
        });
  });
}
