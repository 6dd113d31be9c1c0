#include "bench/coll/sweep.hpp"
#include "compute/layout/layouts.hpp"

using namespace fabmark;
using namespace bench;

namespace {

void describe(Scenario& s) {
  const ReduceOp op = s.options.op;
  const TestData operands = TestData::operands(s.options.type, op, s.ranks);
  s.bus_factor = 2 * (s.ranks - 1.0) / s.ranks;

  if (const std::optional<Layout> layout = s.options.parsed_layout()) {
    std::byte* out = s.allocate(*layout);
    std::byte* in = s.options.in_place ? out : s.allocate(*layout);
    s.input(in, *layout, operands.shifted(s.rank));
    s.expect(out, *layout, operands.reduced(op, s.ranks));
    s.plan = [=, &s](const PlanOptions& options) {
      return s.communicator.allreduce(in, out, s.count, *layout, op, options);
    };
  } else {
    const Output out = s.allocate(1);
    const Output in = s.options.in_place ? out : s.allocate(1);
    s.input(in, operands.shifted(s.rank));
    s.expect(out, operands.reduced(op, s.ranks));
    s.plan = [=, &s](const PlanOptions& options) { return s.communicator.allreduce(in, out, op, options); };
  }
}

}  // namespace

int main(int argc, char** argv) {
  return run_program(argc, argv, [](CommandLine& command_line) {
    command_line.describe(
        "Allreduce: every rank ends with the element-wise reduction of all ranks' inputs.",
        {"mpirun -np 2 fabmark-allreduce",
         "mpirun -np 2 fabmark-allreduce --layout vector:4:8 --count 1000 --dtype bf16 --op max"});
    CollectiveOptions options{"allreduce", coll::Collective::allreduce};
    command_line.value("--layout", "LAYOUT",
                       "vector:BLOCK:STRIDE, indexed:OFFSET+LENGTH,...[:EXTENT] or empty, in elements",
                       [&options](std::string_view given) {
                         compute::parse_layout(given, options.type);
                         options.layout = given;
                       });
    return run_collective(command_line, options, describe);
  });
}
