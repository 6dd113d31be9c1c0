#include <algorithm>
#include <deque>

#include "bench/harness/device_options.hpp"
#include "bench/harness/launch.hpp"
#include "bench/harness/reporter.hpp"
#include "bench/memcpy/copy_trial.hpp"
#include "bench/memcpy/device_sweep.hpp"
#include "cli/main.hpp"

using namespace fabmark;
using namespace compute;
using namespace bench;

namespace {

struct CopyOptions {
  std::vector<DataType> types{DataType::fp32};
  std::optional<DataType> out_type;
  Threads threads = default_threads();
  DeviceOptions device;
  SweepOptions sweep;
  OutputOptions output;
};

CopyOptions parse(CommandLine& command_line) {
  CopyOptions options;
  command_line.describe(
      "Memory speed of this process: memcpy, the parallel copy, a cast and an add. It is the roofline for "
      "collectives inside a node, and shows the size from which threads pay.",
      {"fabmark-copy", "fabmark-copy -S 64K:64M --dtype fp32,fp16,bf16", "OMP_NUM_THREADS=4 fabmark-copy"});
  command_line.section("Copy");
  command_line.value("--dtype", "TYPES",
                     fmt::format("Source types, from {} (default fp32)", joined_names<DataType>(",")),
                     [&](std::string_view given) {
                       options.types.clear();
                       for (const auto name : split(given, ',')) {
                         const auto type = parse_name<DataType>(name);
                         std::erase(options.types, type);
                         options.types.push_back(type);
                       }
                     });
  command_line.suggest(joined_names<DataType>(" "));
  command_line.choice<DataType>(
      "--out-dtype", options.out_type,
      "Result type (default: the add keeps its type; the cast makes bf16 from fp32, "
      "and fp32 from the others)");
  std::optional<std::size_t> threshold;
  add_parallel_copy_option(command_line, threshold);
  add_options(command_line, options.sweep, "1K:256M");
  add_options(command_line, options.device, false);
  add_options(command_line, options.output);
  command_line.parse();
  validate(options.device);
  options.threads.threshold = threshold.value_or(options.threads.threshold);
  return options;
}

std::vector<Arithmetic> kernels_for(const CopyOptions& options) {
  std::vector<Arithmetic> kernels;
  for (const DataType type : options.types) {
    const DataType other = type == DataType::fp32 ? DataType::bf16 : DataType::fp32;
    kernels.push_back({LoopKind::cast, type, options.out_type.value_or(other)});
    kernels.push_back({LoopKind::sum, type, options.out_type.value_or(type)});
  }
  return kernels;
}

/// memcpy comes first, and the copy that always uses the threads third.
std::vector<CopyTask> tasks_for(const CopyOptions& options) {
  using enum CopyVariant;
  const DataType first = options.types[0];
  std::vector<CopyTask> tasks{{memcpy, first, first, {}}, {parallel_copy, first, first, options.threads}};
  if (options.threads.count > 1) tasks.push_back({threads_always, first, first, {options.threads.count, 0}});
  for (const Arithmetic& kernel : kernels_for(options))
    tasks.push_back(
        {kernel.operation == LoopKind::sum ? add : cast, kernel.from, kernel.to, options.threads});
  return tasks;
}

ExitStatus run(CommandLine& command_line) {
  Watchdog watchdog;
  const CopyOptions options = parse(command_line);
  Reporter reporter(options.output, watchdog);
  if (options.device.memory != Memory::host) {
    return measure_device(options.device, kernels_for(options), options.sweep, describe_launch(command_line),
                          reporter, watchdog);
  }
  const std::vector<CopyTask> tasks = tasks_for(options);
  CopyArrays arrays(tasks, *std::max_element(options.sweep.sizes.begin(), options.sweep.sizes.end()));

  using enum Cell;
  reporter.begin(describe_launch(command_line),
                 {bytes, variant, dtype, iterations, mb_per_s, bus_mb_per_s, mean, p50, speedup, wrong});
  reporter.remark(
      fmt::format("{} thread(s) from {} bytes. MB/sec counts one source, busMB/sec all that is read "
                  "and written; MB is 10^6 bytes",
                  options.threads.count, format_bytes(options.threads.threshold)));
  Speedups of_threads;
  for (const std::uint64_t size : options.sweep.sizes) {
    watchdog.set_phase("timing " + format_bytes(size));
    std::deque<CopyTrial> owned;
    std::vector<Trial*> trials;
    trials.reserve(tasks.size());
    for (const CopyTask& task : tasks) trials.push_back(&owned.emplace_back(task, size, arrays));
    measure(trials, options.sweep.effort, [&](std::span<Result> rows) {
      for (Result& row : rows) {
        if (rows[0].p50_us && row.p50_us > 0) row.speedup = *rows[0].p50_us / *row.p50_us;
        if (row.variant == name_of(CopyVariant::threads_always) && row.speedup)
          of_threads[size] = *row.speedup;
        reporter.show_perf(row);
      }
    });
  }
  reporter.remark(options.threads.count > 1 ? describe_crossover(of_threads)
                                            : "no crossover: this process may use only one core");
  return reporter.status();
}

}  // namespace

int main(int argc, char** argv) { return run_program(argc, argv, run); }
