#include "bench/coll/sweep.hpp"

using namespace fabmark;
using namespace bench;

namespace {

void describe(Scenario& s) {
  const Output out = s.allocate(s.ranks);
  const Output in = s.options.in_place ? s.block(out, s.rank) : s.allocate(1);
  const TestData data = TestData::addends(s.options.type, 1);

  s.input(in, data.shifted(s.rank));
  for (int rank = 0; rank < s.ranks; ++rank) s.expect(s.block(out, rank), data.shifted(rank));
  s.plan = [=, &s](const PlanOptions& options) { return s.communicator.allgather(in, out, options); };
  s.bus_factor = (s.ranks - 1.0) / s.ranks;
}

}  // namespace

int main(int argc, char** argv) {
  return run_program(argc, argv, [](CommandLine& command_line) {
    command_line.describe("Allgather: every rank ends with all ranks' blocks, in rank order.",
                          {"mpirun -np 2 fabmark-allgather",
                           "mpirun -np 2 fabmark-allgather -S 1M --algorithm all --in-place"});
    CollectiveOptions options{"allgather", coll::Collective::allgather};
    return run_collective(command_line, options, describe);
  });
}
