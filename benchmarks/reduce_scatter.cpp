#include "bench/coll/sweep.hpp"

using namespace fabmark;
using namespace bench;

namespace {

void describe(Scenario& s) {
  const ReduceOp op = s.options.op;
  const Output in = s.allocate(s.ranks);
  const Output out = s.options.in_place ? s.block(in, s.rank) : s.allocate(1);
  const TestData operands = TestData::operands(s.options.type, op, s.ranks);
  const auto shift_of = [](int block) { return std::size_t{61} * block; };

  for (int block = 0; block < s.ranks; ++block)
    s.input(s.block(in, block), operands.shifted(s.rank + shift_of(block)));
  s.expect(out, operands.reduced(op, s.ranks).shifted(shift_of(s.rank)));
  s.plan = [=, &s](const PlanOptions& options) {
    return s.communicator.reduce_scatter(in, out, op, options);
  };
  s.bus_factor = (s.ranks - 1.0) / s.ranks;
}

}  // namespace

int main(int argc, char** argv) {
  return run_program(argc, argv, [](CommandLine& command_line) {
    command_line.describe("Reduce-scatter: rank r ends with the reduction of block r of all ranks' inputs.",
                          {"mpirun -np 2 fabmark-reduce-scatter",
                           "mpirun -np 2 fabmark-reduce-scatter -S 1M --dtype int64 --op min"});
    CollectiveOptions options{"reduce-scatter", coll::Collective::reduce_scatter};
    return run_collective(command_line, options, describe);
  });
}
