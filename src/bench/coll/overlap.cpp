#include "bench/coll/overlap.hpp"

#include <algorithm>
#include <deque>

#include "bench/coll/collective_trial.hpp"
#include "coll/plan_state.hpp"

namespace fabmark::bench {
namespace {

void crunch(std::uint64_t steps) {
  std::uint64_t state = steps;
  for (std::uint64_t step = 0; step < steps; ++step) {
    state = state * 6364136223846793005 + 1;
    asm volatile("" : "+r"(state));
  }
}

/// The same on all ranks.
double steps_per_microsecond(bootstrap::MpiBootstrap& bootstrap) {
  constexpr std::uint64_t steps = 1'000'000;
  Duration fastest = Duration::max();
  for (int attempt = 0; attempt < 5; ++attempt) {
    const Clock::time_point start = Clock::now();
    crunch(steps);
    fastest = std::min<Duration>(fastest, Clock::now() - start);
  }
  return steps / in_microseconds(Duration(bootstrap.reduce(fastest.count(), MPI_MAX)));
}

using TileWork = std::function<void()>;

TileWork work_of(ComputeKind kind, double microseconds, bootstrap::MpiBootstrap& bootstrap) {
  if (kind == ComputeKind::work) {
    return [steps = static_cast<std::uint64_t>(microseconds * steps_per_microsecond(bootstrap))] {
      crunch(steps);
    };
  }
  return [time = Duration(static_cast<Duration::rep>(microseconds * 1e3))] {
    for (const Clock::time_point end = Clock::now() + time; Clock::now() < end;) crunch(16);
  };
}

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
  // Beside a part that is a hundred times longer, the share would be that one's noise.
  if (100 * shorter > std::max(typical(computing), typical(communicating)))
    both.hidden_share = (typical(computing) + typical(communicating) - typical(both)) / shorter;
  return both;
}

void measure_overlap(Bench& bench, const Computation& computation) {
  if (bench.scenario.options.roofline) fail<UsageError>("give either --roofline or --overlap");
  if (bench.scenario.options.device.memory != compute::Memory::host)
    fail<UsageError>("--overlap computes on the host, and needs --memory host");
  TileWork busy;
  const TileWork idle = [] {};
  const std::size_t tiles = bench.contenders.front().plan.tiles();

  const auto compute_alone = [&] {
    for (std::size_t tile = 0; tile < tiles; ++tile) busy();
  };

  std::deque<CollectiveTrial> trials;
  std::vector<Trial*> all;
  for (Contender& each : bench.contenders) {
    const auto add = [&](std::function<void()> operation, bool has_result) {
      all.push_back(&trials.emplace_back(
          bench.job, bench.scenario, bench.common_start,
          CollectiveTrial::Subject{std::move(operation), each.plan, each.backend, has_result}));
    };
    add(compute_alone, false);
    add([&, &plan = each.plan] { run_in_tiles(plan, idle); }, true);
    add([&, &plan = each.plan] { run_in_tiles(plan, busy); }, true);
  }

  const double microseconds = computation.microseconds ? *computation.microseconds
                                                       : median_us(trials[1]) / static_cast<double>(tiles);
  busy = work_of(computation.kind, microseconds, bench.job.bootstrap());
  measure(all, bench.scenario.options.sweep.effort, [&](std::span<Result> rows) {
    std::vector<Result> shown;
    for (std::size_t i = 0; i < rows.size(); i += 3)
      shown.push_back(combined(rows[i], rows[i + 1], rows[i + 2]));
    for (Result& row : shown) row.settings += fmt::format(" compute={}", name_of(computation.kind));
    bench.report(shown);
  });
}

}  // namespace

Procedure overlapped(const Computation& computation) {
  using enum Cell;
  return {[=](Bench& bench) { measure_overlap(bench, computation); },
          {bytes, iterations, backend, algorithm, compute, communication, p50, hidden_share, speedup, wrong},
          "Medians in us: compute alone, communication alone, both together (p50). mpi: MPI_Iallgather by "
          "tiles.\n"
          "# hidden: the time saved by running them together, as a share of the shorter one.",
          256 * KiB};
}

}  // namespace fabmark::bench
