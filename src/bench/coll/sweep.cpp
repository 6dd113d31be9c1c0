#include "bench/coll/sweep.hpp"

#include <algorithm>
#include <array>
#include <deque>

#include "bench/coll/collective_trial.hpp"
#include "coll/plan_state.hpp"

namespace fabmark::bench {
namespace {

/// Ranks that ran different numbers of iterations would wait for each other. Plans check all the rest.
void require_same_sweep(bootstrap::MpiBootstrap& bootstrap, const CollectiveOptions& options,
                        const std::vector<Size>& sizes) {
  const auto count = [](const std::optional<std::uint64_t>& value) {
    return value ? std::to_string(*value) : "not given";
  };
  const auto name = [](auto value) { return name_of(value); };
  const Effort& effort = options.sweep.effort;
  bootstrap.require_same(std::to_array<bootstrap::MpiBootstrap::OptionValue>({
      {"--dtype", std::string(name_of(options.type))},
      {"the sizes in bytes", joined(sizes, ",", [](const Size& size) { return std::to_string(size.bytes); })},
      {"--memory", std::string(name_of(options.device.memory))},
      {"-I", count(effort.iterations)},
      {"-w", count(effort.warm_up)},
      {"-v", effort.verify ? "given" : "not given"},
      {"--duration", fmt::format("{}", in_seconds(effort.duration))},
      {"--interval", fmt::format("{}", in_seconds(effort.interval.value_or(Duration{})))},
      {"--roofline", options.roofline ? "given" : "not given"},
      {"--backend", joined(options.backends, ",", name)},
      {"--algorithm", joined(options.algorithms, ",", name)},
  }));
}

/// Before anything is measured, so that a sweep does not fail half-way.
void require_room(Job& job, const CollectiveOptions& options, const std::vector<Size>& sizes) {
  const Size largest =
      *std::max_element(sizes.begin(), sizes.end(), [](Size a, Size b) { return a.count < b.count; });
  const int neighbours = job.context().placement().machine_ranks;
  compute::Allocation on_device;  // held until all ranks have theirs, as they may share a device
  job.bootstrap().together([&] {
    const std::uint64_t bytes =
        std::min<std::uint64_t>(scenario_bytes(options, largest, job.size()), 4096 * TiB / neighbours);
    require_memory(bytes * neighbours,
                   fmt::format("{} {} on the {} ranks of {}", options.count ? "--count" : "-S",
                               options.count ? std::to_string(largest.count) : format_bytes(largest.bytes),
                               neighbours, job.bootstrap().host(job.rank())));
    if (const coll::DeviceHeap* heap = job.context().device_heap())
      on_device = heap->device().allocate(bytes);
  });
}

std::vector<Contender> plan_contenders(const Scenario& scenario, std::size_t tile_bytes) {
  const CollectiveOptions& options = scenario.options;
  std::vector<Contender> contenders;
  for (const Backend backend : options.backends) {
    for (const Algorithm algorithm : options.algorithms) {
      Plan plan = scenario.plan({backend, algorithm, tile_bytes, options.progress});
      const auto same = [&](const Contender& other) {
        return other.backend == backend && other.plan.algorithm() == plan.algorithm();
      };
      if (std::none_of(contenders.begin(), contenders.end(), same))
        contenders.push_back({backend, std::move(plan)});
    }
  }
  return contenders;
}

/// By the median, which one stall cannot move.
void add_speedups(std::span<Result> rows) {
  const auto baseline = std::find_if(rows.begin(), rows.end(),
                                     [](const Result& row) { return row.backend == name_of(Backend::mpi); });
  if (baseline == rows.end()) return;
  for (Result& row : rows) {
    const bool medians = baseline->p50_us && row.p50_us;
    const Result::Real theirs = medians ? baseline->p50_us : baseline->mean_us;
    const Result::Real ours = medians ? row.p50_us : row.mean_us;
    if (theirs && ours > 0) row.speedup = *theirs / *ours;
  }
}

/// Hybrid's passes over memory, and nothing else.
class RooflineTrial : public CollectiveTrial {
 public:
  RooflineTrial(Bench& bench, const Plan& plan)
      : CollectiveTrial(bench.job, bench.scenario, bench.common_start,
                        {[engine = detail::Internals::state(plan).pipeline()->engine.get()] {
                           engine->compute_unsynchronised();
                         },
                         plan, Backend::hybrid, false}) {}

  void describe(const Tally& tally, Result& row) const override {
    CollectiveTrial::describe(tally, row);
    row.backend = "roofline";
    row.checked.clear();
    row.wrong.reset();
  }
};

void measure_side_by_side(Bench& bench) {
  std::deque<RooflineTrial> rooflines;
  std::deque<CollectiveTrial> trials;
  std::vector<Trial*> all;
  for (Contender& each : bench.contenders) {
    const CollectiveTrial::Subject subject{[&plan = each.plan] { plan.run(); }, each.plan, each.backend};
    all.push_back(&trials.emplace_back(bench.job, bench.scenario, bench.common_start, subject));
    if (bench.scenario.options.roofline && each.backend == Backend::hybrid)
      all.push_back(&rooflines.emplace_back(bench, each.plan));
  }
  measure(all, bench.scenario.options.sweep.effort, bench.report);
}

}  // namespace

Procedure side_by_side(const CollectiveOptions& options) {
  using enum Cell;
  Table table = results::standard_table(
      {backend, algorithm, bus_mb_per_s, speedup, skew, slowest_rank, network_bytes, wrong});
  if (options.sweep.effort.interval) table.push_back(step);
  return {measure_side_by_side, table,
          "bytes: one rank's input. Times in us, of each iteration's slowest rank. skew: between the ranks' "
          "starts.\n"
          "# MB/sec, busMB/sec: algorithm and bus bandwidth (MB = 10^6). speedup: mpi's p50 over this one."};
}

ExitStatus run_collective(CommandLine& command_line, const CollectiveOptions& options,
                          const std::function<void(Scenario&)>& describe,
                          const std::function<Procedure(const CollectiveOptions&)>& procedure_for) {
  return run_job(command_line, options.job, [&](Job& job) {
    std::vector<Size> sizes;
    job.bootstrap().together([&] {
      require_supported_memory(options);
      sizes = sizes_to_measure(options, job.size());
    });
    require_same_sweep(job.bootstrap(), options, sizes);
    if (options.device.memory != compute::Memory::host) job.context().use_device(options.device);
    coll::DeviceHeap* heap = job.context().device_heap();
    require_room(job, options, sizes);
    job.bootstrap().together([&] {
      if (options.roofline &&
          (job.context().topology().nodes() > 1 ||
           std::count(options.backends.begin(), options.backends.end(), Backend::hybrid) == 0)) {
        fail<UsageError>("--roofline needs the hybrid back end, and all ranks on one node");
      }
    });

    const std::string benchmark(is_allgather_add(options.collective) ? "allgather-add"
                                                                     : name_of(options.collective));
    const RowSink report = [&](std::span<Result> rows) {
      add_speedups(rows);
      for (Result& row : rows) {
        row.benchmark = benchmark;
        job.show_perf(std::move(row));
      }
    };
    const Procedure procedure = procedure_for(options);
    CommonStart common_start(job.context());
    for (const Size& size : sizes) {
      job.set_phase(fmt::format("set-up of {}", format_bytes(size.bytes)));
      if (heap != nullptr) heap->release_unused(job.bootstrap());
      Scenario scenario(job, options, size);
      job.bootstrap().together([&] { describe(scenario); });
      std::vector<Contender> contenders =
          plan_contenders(scenario, options.tile_bytes != 0 ? options.tile_bytes : procedure.tile_bytes);
      if (&size == &sizes.front()) {
        const std::string variant = options.variant();
        job.remark(fmt::format("{}{}{}, {}, {} buffers", benchmark, variant.empty() ? "" : " ", variant,
                               name_of(options.type), heap != nullptr ? "device" : name_of(options.buffers)));
        job.begin(procedure.table);
        if (job.reporter() != nullptr && job.reporter()->shows_table()) job.remark(procedure.legend);
      }
      Bench bench{job, common_start, scenario, contenders, report};
      procedure.measure(bench);
    }
    if (heap != nullptr) heap->release_unused(job.bootstrap());
  });
}

}  // namespace fabmark::bench
