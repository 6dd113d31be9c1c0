#include "bench/memcpy/device_sweep.hpp"

#include <algorithm>
#include <deque>

#include "bench/memcpy/device_trial.hpp"

namespace fabmark::bench {
namespace {

/// Each yardstick comes before the tasks that are held against it.
std::vector<DeviceTask> device_tasks(const std::vector<compute::Arithmetic>& kernels) {
  using enum DeviceVariant;
  std::vector<DeviceTask> tasks{{device_copy}};
  for (const compute::Arithmetic& kernel : kernels) {
    compute::require_device_types(kernel.from, kernel.to);
    tasks.push_back({kernel.operation == compute::LoopKind::sum ? add : cast, kernel.from, kernel.to});
  }
  tasks.insert(tasks.end(), {{to_host}, {staged_out}, {from_host}, {staged_in}});
  return tasks;
}

void add_shares(std::span<const DeviceTask> tasks, std::span<Result> rows) {
  using enum DeviceVariant;
  Result::Real yardstick;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const Result::Real rate = rows[i].bus_mb_per_s;
    const DeviceVariant variant = tasks[i].variant;
    if (variant == device_copy || variant == to_host || variant == from_host) yardstick = rate;
    if (rate && yardstick > 0) rows[i].speedup = *rate / *yardstick;
  }
}

}  // namespace

ExitStatus measure_device(const compute::DeviceOptions& options,
                          const std::vector<compute::Arithmetic>& kernels, const SweepOptions& sweep,
                          results::Launch launch, Reporter& reporter, Watchdog& watchdog) {
  const std::vector<DeviceTask> tasks = device_tasks(kernels);
  const std::unique_ptr<compute::Device> device = open_device(options, 0);
  DeviceArrays arrays(*device, tasks, *std::max_element(sweep.sizes.begin(), sweep.sizes.end()));

  using enum Cell;
  launch.cpu += "; " + label_of(*device);
  reporter.remark(fmt::format(
      "{}. MB/sec counts one source, busMB/sec all that the device reads and writes; MB is 10^6 bytes",
      label_of(*device)));
  reporter.remark("speedup: busMB/sec over that of the nearest device-copy, to-host or from-host above");
  reporter.begin(std::move(launch),
                 {bytes, variant, dtype, iterations, mb_per_s, bus_mb_per_s, mean, p50, speedup, wrong});
  for (const std::uint64_t size : sweep.sizes) {
    watchdog.set_phase("timing " + format_bytes(size));
    std::deque<DeviceTrial> owned;
    std::vector<Trial*> trials;
    trials.reserve(tasks.size());
    for (const DeviceTask& task : tasks) trials.push_back(&owned.emplace_back(task, size, arrays));
    measure(trials, sweep.effort, [&](std::span<Result> rows) {
      add_shares(tasks, rows);
      for (Result& row : rows) reporter.show_perf(row);
    });
  }
  return reporter.status();
}

}  // namespace fabmark::bench
