#include "trials/overlap.hpp"

#include <algorithm>
#include <deque>

#include "collective/plan_state.hpp"
#include "trials/collective_trial.hpp"

namespace fabmark {
namespace {

/// A fixed amount of arithmetic. A loop that watched the clock would count as work whatever time the kernel's
/// network code or the server thread takes from it, and so would always seem to hide everything.
void crunch(std::uint64_t steps) {
  std::uint64_t state = steps;
  for (std::uint64_t step = 0; step < steps; ++step) {
    state = state * 6364136223846793005 + 1;
    asm volatile("" : "+r"(state));
  }
}

/// The same on all ranks.
double steps_per_microsecond(Team& team) {
  constexpr std::uint64_t steps = 1'000'000;
  Duration fastest = Duration::max();
  for (int attempt = 0; attempt < 5; ++attempt) {
    const Clock::time_point start = Clock::now();
    crunch(steps);
    fastest = std::min<Duration>(fastest, Clock::now() - start);
  }
  return steps / in_microseconds(Duration(team.reduce(fastest.count(), MPI_MAX)));
}

using TileWork = std::function<void()>;

void run_in_tiles(Plan& plan, const TileWork& work) {
  plan.prepare();
  for (std::size_t tile = 0; tile < plan.tiles(); ++tile) {
    work();
    plan.commit(tile);
  }
  plan.wait();
}

double median_us(Trial& trial) {
  double median = 0;
  const std::array<Trial*, 1> trials{&trial};
  measure(trials, {.iterations = 3, .warm_up = 0}, [&](std::span<Result> rows) { median = *rows[0].p50_us; });
  return median;
}

/// The row of both together, with the other two's medians beside it.
Result combined(const Result& computing, const Result& communicating, Result both) {
  const auto typical = [](const Result& row) { return row.p50_us.value_or(row.mean_us.value_or(0)); };
  both.variant += "/overlap";
  both.wrong = *both.wrong + *communicating.wrong;
  both.compute_us = typical(computing);
  both.communication_us = typical(communicating);
  const double shorter = std::min(typical(computing), typical(communicating));
  if (shorter > 0)
    both.hidden_share = (typical(computing) + typical(communicating) - typical(both)) / shorter;
  return both;
}

void measure_overlap(Bench& bench, std::optional<double> microseconds_per_tile) {
  std::uint64_t steps = 0;
  const TileWork busy = [&steps] { crunch(steps); };
  const TileWork idle = [] {};
  const std::size_t tiles = bench.contenders.front().plan.tiles();

  std::deque<CollectiveTrial> trials;
  std::vector<Trial*> all;
  for (Contender& each : bench.contenders) {
    const auto add = [&](std::function<void()> operation, bool has_result) {
      all.push_back(&trials.emplace_back(
          bench.job, bench.scenario, bench.start_line,
          CollectiveTrial::Subject{std::move(operation), each.plan, each.backend, has_result}));
    };
    add([&] { crunch(steps * tiles); }, false);
    add([&, &plan = each.plan] { run_in_tiles(plan, idle); }, true);
    add([&, &plan = each.plan] { run_in_tiles(plan, busy); }, true);
  }

  if (!microseconds_per_tile) microseconds_per_tile = median_us(trials[1]) / static_cast<double>(tiles);
  steps = static_cast<std::uint64_t>(*microseconds_per_tile * steps_per_microsecond(bench.job.team()));
  measure(all, bench.scenario.options.sweep.effort, [&](std::span<Result> rows) {
    std::vector<Result> shown;
    for (std::size_t i = 0; i < rows.size(); i += 3)
      shown.push_back(combined(rows[i], rows[i + 1], rows[i + 2]));
    bench.report(shown);
  });
}

}  // namespace

Procedure overlapped(std::optional<double> microseconds_per_tile) {
  using enum Cell;
  return {[=](Bench& bench) { measure_overlap(bench, microseconds_per_tile); },
          {bytes, iterations, backend, algorithm, compute, communication, p50, hidden_share, speedup, wrong},
          "Medians in us: compute alone, communication alone, both together (p50). mpi: MPI_Iallgather by "
          "tiles.\n"
          "# hidden: the time saved by running them together, as a share of the shorter one.",
          256 * KiB};
}

}  // namespace fabmark
