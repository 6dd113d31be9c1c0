#include "bench/coll/sweep.hpp"

#include <algorithm>

#include "bench/coll/collective_trial.hpp"
#include "bench/coll/mpi_trials.hpp"
#include "bench/coll/roofline.hpp"
#include "bench/traffic/slow_rails.hpp"
#include "coll/plan/internals.hpp"

namespace fabmark::bench {
namespace {

/// Ranks with different sweeps would wait for each other for ever. The other options are compared when plans
/// are made.
void require_same_sweep(bootstrap::MpiBootstrap& bootstrap, const CollectiveOptions& options,
                        const std::vector<Size>& sizes) {
  const auto name = [](auto value) { return name_of(value); };
  const TimingOptions& timing = options.sweep.timing;
  std::vector<bootstrap::OptionValue> values{
      {"--dtype", std::string(name_of(options.type))},
      {"the sizes in bytes", joined(sizes, ",", [](const Size& size) { return std::to_string(size.bytes); })},
      {"--memory", std::string(name_of(options.device.memory))},
      {"--interval", fmt::format("{}", in_seconds(timing.interval.value_or(Duration{})))},
      {"--read-output", options.read_output ? "given" : "not given"},
      {"--roofline", options.roofline ? "given" : "not given"},
      {"--combine", options.combine ? "given" : "not given"},
      {"--link-speed", options.job.link_speed ? "given" : "not given"},
      {"--backend", joined(options.backends, ",", name)},
      {"--algorithm", options.algorithms.empty() ? "all" : joined(options.algorithms, ",", name)},
      {"--mpi-call", options.mpi_calls.empty() ? "not given" : joined(options.mpi_calls, ",", name)},
      {"--groups", fmt::format("{} {}", options.groups, name_of(options.group_order))},
      {"--mpi-algorithm", options.mpi_algorithms.empty() ? "not given" : options.mpi_algorithms},
  };
  append_values(timing, values);
  bootstrap.require_same(values);
}

/// Of several rows of mpi, the baseline is the fastest one that has the right result.
void add_speedups_over_mpi(std::vector<Result>& rows) {
  std::vector<Result*> of_mpi;
  for (Result& row : rows) {
    if (row.backend == name_of(Backend::mpi)) of_mpi.push_back(&row);
  }
  if (of_mpi.empty()) return;
  Result& baseline = *std::ranges::min(of_mpi, {}, [](const Result* row) {
    return std::pair(row->wrong > 0U, row->p50_us ? row->p50_us : row->mean_us);
  });
  for (Result& row : rows) set_speedup(row, baseline);
  if (of_mpi.size() > 1) results::add_note(baseline.note, "mpi's fastest");
}

std::string size_option(const CollectiveOptions& options, Size size) {
  if (options.matrix) return "--matrix";
  if (!options.counts.empty()) return "--counts";
  return options.count ? fmt::format("--count {}", size.count) : "-S " + format_bytes(size.bytes);
}

std::vector<coll::MpiCall> mpi_calls_for(const CollectiveOptions& options, const TimingMethod& method) {
  if (options.mpi_calls.empty())
    return {method.computes ? coll::MpiCall::nonblocking : coll::MpiCall::blocking};
  if (method.computes && std::ranges::count(options.mpi_calls, coll::MpiCall::blocking) > 0)
    fail<UsageError>("--mpi-call: a blocking call overlaps nothing, so --overlap takes only the other two");
  return options.mpi_calls;
}

bool chooses_mpi_algorithms(const CollectiveOptions& options) {
  return !options.mpi_algorithms.empty() && std::ranges::count(options.backends, Backend::mpi) > 0;
}

void require_mpi_algorithms(const CollectiveOptions& options, const TimingMethod& method, int ranks) try {
  if (method.computes) fail<UsageError>("it has no say in the non-blocking calls that --overlap times");
  chosen_mpi_algorithms(options, ranks);
} catch (const UsageError& error) {
  fail<UsageError>("--mpi-algorithm: {}", error.what());
}

void read_matrix(Job& job, const CommandLine& command_line, CollectiveOptions& options) {
  const std::string text = job.read_file(options.matrix_file, TrafficMatrix::most_file_bytes);
  job.bootstrap().together([&] {
    if (command_line.given("--sizes") || options.count)
      fail<UsageError>("give only one of --matrix, --count and -S");
    options.matrix = std::make_shared<TrafficMatrix>(TrafficMatrix::parse(text, options.matrix_file));
  });
  if (!command_line.given("--dtype")) options.type = DataType::int8;
  if (const int ranks = job.size() / options.groups; std::cmp_greater(options.matrix->ranks, ranks))
    job.remark(fmt::format("only the first {} of the matrix's {} rows and columns are used", ranks,
                           options.matrix->ranks));
}

void add_blocking_trials(Scenario& scenario, Point& point) {
  const std::string& mpi_algorithms = scenario.options.mpi_algorithms;
  for (BackendPlan& each : scenario.plans()) {
    const bool chooses = each.backend == Backend::mpi && !mpi_algorithms.empty();
    if (!chooses || mpi_algorithms == "all")
      point.add<CollectiveTrial>(scenario, each, [&plan = each.plan] { plan.run(); });
    if (chooses) add_mpi_trials(scenario, chosen_mpi_algorithms(scenario.options, scenario.ranks), point);
    if (scenario.options.roofline && each.backend == Backend::hybrid) add_roofline(scenario, each, point);
  }
}

}  // namespace

void require_memory_for_largest(Job& job, const CollectiveOptions& options, const std::vector<Size>& sizes) {
  const Size largest = std::ranges::max(sizes, {}, &Size::count);
  require_memory_on_ranks(job, scenario_bytes(options, largest, job.group().communicator.size()),
                          size_option(options, largest));
}

void require_memory_on_ranks(Job& job, std::uint64_t bytes, std::string_view purpose) {
  const int local_ranks = job.context().placement().machine_ranks;
  bytes = std::min<std::uint64_t>(bytes, 4096 * TiB / local_ranks);
  compute::Allocation on_device;  // held until all ranks have theirs, as they may share a device
  job.bootstrap().together([&] {
    require_memory(bytes * local_ranks, fmt::format("{} on the {} ranks of {}", purpose, local_ranks,
                                                    job.bootstrap().host(job.rank())));
    if (const coll::DeviceHeap* heap = job.group().context().device_heap())
      on_device = heap->device().allocate(bytes);
  });
}

TimingMethod blocking_runs(const CollectiveOptions& options) {
  using enum Cell;
  Table table = results::standard_table(
      {backend, algorithm, bus_mb_per_s, speedup, skew, slowest_rank, network_bytes, wrong});
  if (options.sweep.timing.interval) table.push_back(step);
  const results::RateUnit unit = options.job.output.rate_unit();
  TimingMethod method{
      add_blocking_trials,
      table,
      {fmt::format("bytes: one rank's input. Times are in us, of each iteration's slowest rank{}",
                   options.groups > 1 ? " in any group; rates are of one group" : ""),
       fmt::format(
           "{0}/sec, bus{0}/sec: algorithm and bus bandwidth ({1}), from the mean time unless headed p50",
           unit.name, unit.definition),
       chooses_mpi_algorithms(options)
           ? "speedup: the p50 of mpi's fastest over this row's. An algorithm that falls back to another "
             "has no row of its own"
           : "speedup: mpi's p50 over this row's"}};
  method.screen.has_limits = options.collective != coll::Collective::barrier;
  if (options.algorithms.size() == 1 && !chooses_mpi_algorithms(options) && options.mpi_calls.size() <= 1 &&
      !options.sweep.timing.interval) {
    for (const Backend each : options.backends) method.screen.backends.emplace_back(name_of(each));
    if (options.roofline) method.screen.backends.emplace_back("roofline");
  } else if (std::ranges::count(options.backends, Backend::mpi) > 0) {
    method.screen_legend = "The speed-up is over the fastest row of mpi.";
  }
  return method;
}

ExitStatus run_collective(CommandLine& command_line, CollectiveOptions& options,
                          const std::function<void(Scenario&)>& describe,
                          const std::function<TimingMethod(const CollectiveOptions&)>& method_for) {
  add_options(command_line, options);
  return run_job(command_line, options.job, [&](Job& job) {
    const TimingMethod method = method_for(options);
    const int ranks = job.size() / options.groups;
    if (!options.matrix_file.empty()) read_matrix(job, command_line, options);
    std::vector<Size> sizes;
    std::vector<coll::MpiCall> mpi_calls;
    job.bootstrap().together([&] {
      if (job.size() % options.groups != 0)
        fail<UsageError>("--groups: {} ranks do not make {} equal groups", job.size(), options.groups);
      require_supported(options, ranks);
      sizes = sizes_to_measure(options, ranks);
      mpi_calls = mpi_calls_for(options, method);
      const bool one_node = job.context().topology().nodes() == 1;
      if (options.roofline && (!one_node || std::ranges::count(options.backends, Backend::hybrid) == 0))
        fail<UsageError>("--roofline needs the hybrid back end, and all ranks on one node");
    });
    require_same_sweep(job.bootstrap(), options, sizes);
    warn_of_unused_options(job, options, mpi_calls);
    if (options.groups > 1) job.split(equal_groups(job.size(), options.groups, options.group_order));
    if (options.device.memory != compute::Memory::host) job.group().context().use_device(options.device);
    coll::DeviceHeap* heap = job.group().context().device_heap();
    require_memory_for_largest(job, options, sizes);

    if (!method.computes) job.warn_unused({"--compute-kind"}, "it is for --overlap");
    if (chooses_mpi_algorithms(options))
      job.bootstrap().together([&] { require_mpi_algorithms(options, method, ranks); });
    CommonStart common_start(job.context());
    std::string slow_rails;
    const Sweep sweep{options.sweep.timing, job.watchdog(),
                      [&](Result row) {
                        row.benchmark = options.benchmark;
                        row.groups = options.groups;
                        if (!slow_rails.empty() && !row.provider.empty())
                          add_caveat(row, results::Caveat::slow_rail, slow_rails);
                        job.show_perf(std::move(row));
                      },
                      job.sample_sink()};
    const auto name = [](const Size& size) { return format_bytes(size.bytes); };
    sweep.run(sizes, name, [&](const Size& size, Point& point) {
      if (heap != nullptr) heap->release_unused(job.bootstrap());
      auto& scenario = point.keep<Scenario>(job, common_start, options, size);
      scenario.fill_in(describe);
      scenario.make_plans(options.tile_bytes != 0 ? options.tile_bytes : method.tile_bytes, mpi_calls, point);
      if (&size == &sizes.front()) {
        const std::string variant = options.variant();
        job.remark(fmt::format("{}{}{}, {}, {} buffers", options.benchmark, variant.empty() ? "" : " ",
                               variant, name_of(options.type),
                               heap != nullptr ? "device" : name_of(options.buffers)));
        job.begin(method.table, method.screen);
        if (!method.screen_legend.empty()) job.remark(method.screen_legend, Audience::screen);
        if (options.sweep.timing.warm_up != 0U) slow_rails = describe_slow_rails(job);
        for (const std::string& line : method.legend) {
          if (job.reporter() != nullptr && job.reporter()->shows_table()) job.remark(line, Audience::log);
        }
      }
      method.add_trials(scenario, point);
      point.comparisons.emplace_back(add_speedups_over_mpi);
    });
    if (heap != nullptr) heap->release_unused(job.bootstrap());
    warn_of_unused_provider(job);
    if (method.finish && job.reporter() != nullptr) method.finish(*job.reporter());
  });
}

}  // namespace fabmark::bench
