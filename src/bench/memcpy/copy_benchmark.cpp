#include "bench/memcpy/copy_benchmark.hpp"

#include <algorithm>

#include "bench/harness/launch.hpp"
#include "bench/harness/reporter.hpp"
#include "bench/harness/sweep.hpp"
#include "bench/memcpy/copy_trial.hpp"
#include "bench/memcpy/device_trial.hpp"

namespace fabmark::bench {
namespace {

/// Appends a cast and an add for each source type. `Task` is a CopyTask or a DeviceTask.
template <class Task>
void add_kernel_tasks(std::vector<Task>& tasks, const CopyOptions& options) {
  using Variant = decltype(Task::variant);
  for (const DataType type : options.types) {
    const DataType other = type == DataType::fp32 ? DataType::bf16 : DataType::fp32;
    tasks.push_back({Variant::cast, type, options.out_type.value_or(other)});
    tasks.push_back({Variant::add, type, options.out_type.value_or(type)});
  }
}

Table copy_table(Cell ratio) {
  using enum Cell;
  return {bytes, copy_variant, copy_dtype, iterations, mb_per_s, bus_mb_per_s, mean, p50, ratio, wrong};
}

void measure_host(const CopyOptions& options, const results::Launch& launch, const Sweep& sweep,
                  Reporter& reporter) {
  using enum CopyVariant;
  compute::Threads threads = compute::default_threads();
  threads.threshold = options.parallel_copy_bytes.value_or(threads.threshold);
  const DataType type = options.types[0];
  std::vector<CopyTask> tasks{{memcpy, type, type}, {parallel_copy, type, type}};
  if (threads.count > 1) tasks.push_back({threads_always, type, type});
  add_kernel_tasks(tasks, options);
  CopyArrays arrays(tasks, std::ranges::max(options.sweep.sizes));

  reporter.begin(launch, copy_table(Cell::speedup));
  const results::RateUnit unit = options.output.rate_unit();
  reporter.remark(
      fmt::format("{0} thread(s) from {1} bytes. {2}/sec counts one source, bus{2}/sec all that is "
                  "read and written; {3}. speedup: memcpy's p50 over this one",
                  threads.count, format_bytes(threads.threshold), unit.name, unit.definition),
      Audience::log);
  reporter.remark(fmt::format("{} thread(s) from {}. The speed-up is over memcpy, by the medians.",
                              threads.count, format_size(threads.threshold)),
                  Audience::screen);
  std::map<std::uint64_t, double> speedups_of_threads;
  sweep.run(options.sweep.sizes, format_bytes, [&](std::uint64_t size, Point& point) {
    for (const CopyTask& task : tasks) point.add<CopyTrial>(task, threads, size, arrays);
    point.comparisons.emplace_back([&, size](std::vector<Result>& rows) {
      for (Result& row : rows) {
        set_speedup(row, rows[0]);
        if (row.variant == name_of(threads_always) && row.speedup) speedups_of_threads[size] = *row.speedup;
      }
    });
  });
  reporter.remark(threads.count > 1 ? describe_crossover(speedups_of_threads)
                                    : "no crossover: this process may use only one core");
}

void measure_device(const CopyOptions& options, results::Launch launch, const Sweep& sweep,
                    Reporter& reporter) {
  using enum DeviceVariant;
  // A task's baseline is the nearest plain copy before it in this list.
  std::vector<DeviceTask> tasks{{device_copy}};
  add_kernel_tasks(tasks, options);
  tasks.insert(tasks.end(), {{to_host}, {staged_out}, {from_host}, {staged_in}});
  for (const DeviceTask& task : tasks) compute::require_device_types(task.from, task.to);
  const std::unique_ptr<compute::Device> device = open_device(options.device, 0);
  DeviceArrays arrays(*device, tasks, std::ranges::max(options.sweep.sizes));

  launch.cpu += "; " + label_of(*device);
  const results::RateUnit unit = options.output.rate_unit();
  reporter.remark(
      fmt::format("{0}. {1}/sec counts one source, bus{1}/sec all that the device reads and writes; {2}",
                  label_of(*device), unit.name, unit.definition));
  reporter.remark(fmt::format(
      "speedup: bus{}/sec over that of the nearest device-copy, to-host or from-host above", unit.name));
  reporter.begin(std::move(launch), copy_table(Cell::rate_ratio));
  sweep.run(options.sweep.sizes, format_bytes, [&](std::uint64_t size, Point& point) {
    for (const DeviceTask& task : tasks) point.add<DeviceTrial>(task, size, arrays);
    point.comparisons.emplace_back([&](std::vector<Result>& rows) {
      Result::Real baseline;
      for (std::size_t i = 0; i < rows.size(); ++i) {
        const Result::Real rate = rows[i].bus_mb_per_s;
        const DeviceVariant variant = tasks[i].variant;
        if (variant == device_copy || variant == to_host || variant == from_host) baseline = rate;
        if (rate && baseline > 0) rows[i].speedup = *rate / *baseline;
      }
    });
  });
}

}  // namespace

std::string describe_crossover(const std::map<std::uint64_t, double>& speedups) {
  const auto lost = [](const auto& point) { return point.second <= 1; };
  const auto first_win = std::find_if(speedups.rbegin(), speedups.rend(), lost).base();
  if (first_win == speedups.end()) return "no crossover: threads do not beat memcpy at the largest size";
  const auto best =
      std::ranges::max_element(first_win, speedups.end(), {}, [](auto& at) { return at.second; });
  return fmt::format("crossover: threads beat memcpy from {} on, and most at {}, by {:.2f}x",
                     format_bytes(first_win->first), format_bytes(best->first), best->second);
}

ExitStatus measure_copies(const CommandLine& command_line, const CopyOptions& options) {
  validate(options.device);
  Watchdog watchdog;
  Reporter reporter(options.output, watchdog);
  const Sweep sweep{options.sweep.timing, watchdog, [&](const Result& row) { reporter.show_perf(row); },
                    reporter.sample_sink()};
  if (options.device.memory == compute::Memory::host) {
    measure_host(options, describe_launch(command_line), sweep, reporter);
  } else {
    command_line.warn_unused({"--parallel-copy-size"}, "it is for --memory host");
    measure_device(options, describe_launch(command_line), sweep, reporter);
  }
  return reporter.status();
}

}  // namespace fabmark::bench
