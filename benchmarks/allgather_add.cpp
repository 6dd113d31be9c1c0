#include "bench/coll/overlap.hpp"
#include "bench/coll/sweep.hpp"

using namespace fabmark;
using namespace coll;
using namespace bench;

namespace {

void describe(Scenario& s) {
  const Order order = s.options.collective == Collective::add_first ? Order::add_first : Order::gather_first;
  const bool add_first = order == Order::add_first;
  const DataType type = s.options.type;
  const DataType out_type = s.options.out_type.value_or(type);
  if (s.options.in_place && out_type != type) fail<UsageError>("--in-place needs --out-dtype to be --dtype");

  const Output out = s.allocate(s.ranks, out_type);
  const Output x1 = s.options.in_place && add_first ? s.block(out, s.rank) : s.allocate(1);
  const Output x2 = s.options.in_place && !add_first ? out : s.allocate(add_first ? 1 : s.ranks);
  const TestData first = TestData::addends(type, 1);
  // In gather-first each rank adds its own x2 to the same blocks.
  const TestData second = TestData::addends(type, 2).shifted(add_first ? 0 : std::size_t{61} * s.rank);
  const TestData sums = first.plus(second, out_type);

  s.input(x1, first.shifted(s.rank));
  if (add_first) s.input(x2, second.shifted(s.rank));
  for (int rank = 0; rank < s.ranks; ++rank) {
    if (!add_first) s.input(s.block(x2, rank), second.shifted(rank));
    s.expect(s.block(out, rank), sums.shifted(rank));
  }
  s.plan = [=, &s](const PlanOptions& options) {
    return s.communicator.allgather_add(x1, x2, out, order, options);
  };
  s.bus_factor = (s.ranks - 1.0) / s.ranks;
}

}  // namespace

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
    return run_collective(command_line, options, describe, [&](const CollectiveOptions& parsed) {
      return overlap || computation.microseconds ? overlapped(computation) : blocking_runs(parsed);
    });
  });
}
