#include "bench/coll/sweep.hpp"

using namespace fabmark;
using namespace bench;

namespace {

void describe(Scenario& s) {
  const Output out = s.allocate(s.ranks);
  const Output in = s.options.in_place ? out : s.allocate(s.ranks);
  const TestData data = TestData::addends(s.options.type, 1);
  const auto message = [&](int from, int to) { return data.shifted(from + std::size_t{61} * to); };

  for (int peer = 0; peer < s.ranks; ++peer) {
    s.input(s.block(in, peer), message(s.rank, peer));
    s.expect(s.block(out, peer), message(peer, s.rank));
  }
  s.plan = [=, &s](const PlanOptions& options) { return s.communicator.alltoall(in, out, options); };
  s.bus_factor = (s.ranks - 1.0) / s.ranks;
}

}  // namespace

int main(int argc, char** argv) {
  return run_program(argc, argv, [](CommandLine& command_line) {
    command_line.describe(
        "All-to-all: block r of each rank's input goes to rank r.",
        {"mpirun -np 2 fabmark-alltoall", "mpirun -np 2 fabmark-alltoall -S 1M --in-place"});
    CollectiveOptions options{"alltoall", coll::Collective::alltoall};
    return run_collective(command_line, options, describe);
  });
}
