#include "bench/coll/overlap.hpp"

#include <algorithm>
#include <array>

#include "bench/coll/collective_trial.hpp"

namespace fabmark::bench {
namespace {

enum class ComputeKind {
  work,  ///< a fixed amount of arithmetic, which the network stack delays when it uses the core
  time,  ///< a fixed time in which the caller is busy, as when it waits for an accelerator
};

constexpr auto names_of(ComputeKind) { return std::array{"work", "time"}; }

struct Computation {
  bool wanted = false;
  ComputeKind kind = ComputeKind::work;
  std::optional<double> microseconds;  ///< for each tile; by default the first back end's transfer time
};

void spin(std::uint64_t steps) {
  std::uint64_t state = steps;
  for (std::uint64_t step = 0; step < steps; ++step) {
    state = state * 6364136223846793005 + 1;
    asm volatile("" : "+r"(state));
  }
}

/// The speed of spin() on the slowest rank, so that all ranks do the same amount of work.
double steps_per_microsecond(bootstrap::MpiBootstrap& bootstrap) {
  constexpr std::uint64_t steps = 1'000'000;
  Duration fastest = Duration::max();
  for (int attempt = 0; attempt < 5; ++attempt) {
    const Clock::time_point start = Clock::now();
    spin(steps);
    fastest = std::min<Duration>(fastest, Clock::now() - start);
  }
  return steps / in_microseconds(Duration(bootstrap.reduce(fastest.count(), MPI_MAX)));
}

using TileWork = std::function<void()>;

TileWork work_of(ComputeKind kind, double microseconds, bootstrap::MpiBootstrap& bootstrap) {
  if (kind == ComputeKind::work) {
    return [steps = static_cast<std::uint64_t>(microseconds * steps_per_microsecond(bootstrap))] {
      spin(steps);
    };
  }
  return [time = Duration(static_cast<Duration::rep>(microseconds * 1e3))] {
    for (const Clock::time_point end = Clock::now() + time; Clock::now() < end;) spin(16);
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

void add_overlap_trials(Scenario& scenario, Point& point, const Computation& computation) {
  if (scenario.options.roofline) fail<UsageError>("give either --roofline or --overlap");
  if (scenario.options.device.memory != compute::Memory::host)
    fail<UsageError>("--overlap computes on the host, and needs --memory host");
  if (scenario.options.uneven() || !scenario.options.layout.empty())
    fail<UsageError>("--overlap needs blocks of one length and no gaps, which MPI can take tile by tile");
  auto& work = point.keep<TileWork>();
  const std::size_t tiles = scenario.plans().front().plan.tiles();
  const auto compute_alone = [&work, tiles] {
    for (std::size_t tile = 0; tile < tiles; ++tile) work();
  };
  for (BackendPlan& each : scenario.plans()) {
    point.add_part<CollectiveTrial>(scenario, each, compute_alone, false);
    point.add_part<CollectiveTrial>(scenario, each, [&each] { run_in_tiles(each.plan, [] {}); });
    point.add<CollectiveTrial>(scenario, each, [&each, &work] { run_in_tiles(each.plan, work); });
  }

  const double microseconds = computation.microseconds
                                  ? *computation.microseconds
                                  : median_us(*point.trials[1]) / static_cast<double>(tiles);
  work = work_of(computation.kind, microseconds, scenario.job.bootstrap());
  point.comparisons.emplace_back([kind = computation.kind](std::vector<Result>& rows) {
    for (std::size_t i = 0; i < rows.size(); i += 3)
      rows[i / 3] = overlap_row(rows[i], rows[i + 1], rows[i + 2]);
    rows.resize(rows.size() / 3);
    for (Result& row : rows) {
      append_item(row.variant, "/", "overlap");
      row.settings += fmt::format(" compute={}", name_of(kind));
    }
  });
}

TimingMethod overlapped(const Computation& computation) {
  using enum Cell;
  return {[=](Scenario& scenario, Point& point) { add_overlap_trials(scenario, point, computation); },
          {bytes, iterations, backend, algorithm, compute, communication, p50, hidden_share, speedup, wrong},
          {"Medians in us: compute alone, communication alone, both together (p50)",
           "hidden: the time saved by running them together, as a share of the shorter one",
           "mpi: one nonblocking or persistent call for each tile"},
          256 * KiB,
          true,
          {},
          {},
          "Medians: both together, then each alone, and how much of the shorter is hidden."};
}

}  // namespace

Result overlap_row(const Result& computing, const Result& communicating, Result both) {
  const auto typical = [](const Result& row) { return row.p50_us.value_or(row.mean_us.value_or(0)); };
  both.wrong = *both.wrong + *communicating.wrong;
  both.compute_us = typical(computing);
  both.communication_us = typical(communicating);
  const auto [shorter, longer] = std::minmax(*both.compute_us, *both.communication_us);
  // If one part is a hundred times longer than the other, its noise would decide the share.
  if (100 * shorter <= longer) return both;
  const double share = (shorter + longer - typical(both)) / shorter;
  both.hidden_share = std::clamp(share, 0.0, 1.0);
  if (both.hidden_share != share) {
    results::add_note(
        both.note,
        fmt::format("hidden share measured as {:.1f}%: together took {}", 100 * share,
                    share < 0 ? "longer than one after the other" : "less than the longer part alone"));
  }
  return both;
}

ExitStatus run_overlappable(CommandLine& command_line, CollectiveOptions& options,
                            const std::function<void(Scenario&)>& describe) {
  Computation computation;
  command_line.flag("--overlap", computation.wanted, "Measure how much is hidden behind computation");
  command_line.real("--compute-us", computation.microseconds, 0, 1e7,
                    "Computation for each tile; implies --overlap (default: as long as the transfer)");
  command_line.choice<ComputeKind>("--compute-kind", computation.kind,
                                   "Fixed arithmetic (default), or a fixed time, as on an accelerator");
  return run_collective(command_line, options, describe, [&](const CollectiveOptions& parsed) {
    return computation.wanted || computation.microseconds ? overlapped(computation) : blocking_runs(parsed);
  });
}

}  // namespace fabmark::bench
