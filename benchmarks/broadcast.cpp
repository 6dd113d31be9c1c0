#include "bench/coll/sweep.hpp"

using namespace fabmark;
using namespace bench;

namespace {

void describe(Scenario& s) {
  const int root = s.options.root;
  if (root >= s.ranks) fail<UsageError>("--root: {} is not one of the ranks, 0 to {}", root, s.ranks - 1);
  const Output buffer = s.allocate(1);
  const TestData data = TestData::addends(s.options.type, 1);

  if (s.rank == root) s.input(buffer, data);
  s.expect(buffer, data);
  s.plan = [=, &s](const PlanOptions& options) { return s.communicator.broadcast(buffer, root, options); };
}

}  // namespace

int main(int argc, char** argv) {
  return run_program(argc, argv, [](CommandLine& command_line) {
    command_line.describe(
        "Broadcast: every rank ends with the root's data.",
        {"mpirun -np 2 fabmark-broadcast", "mpirun -np 2 fabmark-broadcast -S 1M --root 1"});
    CollectiveOptions options{"broadcast", coll::Collective::broadcast};
    command_line.whole("--root", options.root, 0, topo::max_ranks - 1,
                       "The rank that has the data (default 0)");
    return run_collective(command_line, options, describe);
  });
}
