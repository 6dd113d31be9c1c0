// Prints what planning and rebinding an allreduce cost beside a run, in microseconds. scripts/bench runs it.
#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "fabmark/communicator.hpp"
#include "util/clock.hpp"

using namespace fabmark;

namespace {

/// The median time on this rank, which starts each call together with the others.
double median_us(Plan& barrier, const auto& work) {
  std::vector<double> times(101);
  for (std::size_t i = 0; i < times.size(); ++i) {
    barrier.run();
    const Clock::time_point start = Clock::now();
    work(i);
    times[i] = in_microseconds(Clock::now() - start);
  }
  std::ranges::sort(times);
  return times[times.size() / 2];
}

void print_costs(Communicator& ranks, std::size_t bytes, bool shared) {
  const std::size_t n = bytes / sizeof(float);
  std::vector<Buffer> buffers(4);
  std::vector ordinary(4, std::vector<float>(n));
  for (Buffer& buffer : buffers) buffer = ranks.allocate(bytes);
  const auto data = [&](std::size_t i) {
    return shared ? buffers[i % 4].as<float>() : std::span(ordinary[i % 4]);
  };
  Plan barrier = ranks.barrier();

  // Both ways go through the same buffers in turn, so that the caches favour neither.
  std::vector<Plan> kept;
  kept.reserve(128);
  for (std::size_t i = 0; i < 4; ++i) kept.push_back(ranks.allreduce(data(i), data(i)));
  const double run = median_us(barrier, [&](std::size_t i) { kept[i % 4].run(); });
  const double rebound = median_us(barrier, [&](std::size_t i) {
    kept[0].rebind(data(i), data(i));
    kept[0].run();
  });
  // Each plan has a length of its own.
  const auto plan = [&](std::size_t i) {
    return ranks.allreduce(data(i).first(n - i), data(i).first(n - i));
  };
  const double replacing = median_us(barrier, plan);
  const double adding = median_us(barrier, [&](std::size_t i) { kept.push_back(plan(i)); });
  if (ranks.rank() == 0)
    fmt::print("{} {} {:.2f} {:.2f} {:.1f} {:.1f}\n", bytes, shared ? "shared" : "private", run,
               rebound - run, replacing, adding);
}

}  // namespace

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape)
  MPI_Init(&argc, &argv);
  {
    Communicator ranks(MPI_COMM_WORLD);
    for (const std::size_t bytes : {1024, 65536}) {
      for (const bool shared : {true, false}) print_costs(ranks, bytes, shared);
    }
  }
  MPI_Finalize();
}
