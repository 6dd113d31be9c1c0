#include "bench/harness/options.hpp"

#include "compute/cpu/threads.hpp"
#include "util/sizes.hpp"

namespace fabmark::bench {

void add_options(CommandLine& command_line, SweepOptions& options, const std::string& default_sizes) {
  options.sizes = parse_sizes(default_sizes);
  command_line.section("Sizes and time");
  command_line.value("-S,--sizes", "SIZES",
                     fmt::format("Bytes: 64, 4K, 8,64,1M, 8:1M (doubling), all, l:a,b,c or r:start,step,end "
                                 "(default {})",
                                 default_sizes),
                     [&options](std::string_view given) { options.sizes = parse_sizes(given); });
  add_timing_options(command_line, options.timing, "Time for each size");
}

void add_timing_options(CommandLine& command_line, TimingOptions& timing, std::string_view duration_help) {
  command_line.section("Sizes and time");
  command_line.whole("-I,--iterations", timing.iterations, 1, max_iterations,
                     "Timed iterations of each size (default: as many as fit in --duration)");
  command_line.whole("-w,--warmup", timing.warm_up, 0, max_iterations,
                     "Warm-up iterations of each size (default: up to 20 ms of them)");
  command_line.value("--duration", "SECONDS",
                     fmt::format("{} (default {})", duration_help, in_seconds(timing.duration)),
                     [&timing, &command_line](std::string_view given) {
                       if (command_line.given("--iterations")) fail<UsageError>("give either this or -I");
                       timing.duration = parse_seconds(given);
                     });
  command_line.seconds("--interval", timing.interval,
                       "Also print a row this often, and name the slowest interval");
  command_line.flag("-v,--verify", timing.verify,
                    "Check the data of every iteration, not once for each size");
}

void append_values(const TimingOptions& timing, std::vector<bootstrap::OptionValue>& values) {
  const auto count = [](std::optional<std::uint64_t> n) { return n ? std::to_string(*n) : "unset"; };
  values.push_back({"-I", count(timing.iterations)});
  values.push_back({"-w", count(timing.warm_up)});
  values.push_back(
      {"--duration", timing.iterations ? "unset" : fmt::format("{}", in_seconds(timing.duration))});
  values.push_back({"-v", timing.verify ? "on" : "off"});
}

void add_options(CommandLine& command_line, OutputOptions& options) {
  command_line.section("Output");
  command_line.text("--csv", "FILE", options.csv, "Write the results as CSV; - is standard output");
  if (options.json_file_is_optional) {
    command_line.optional_value(
        "--json", "FILE", "Write the results as JSON; without FILE, to standard output",
        [&options](std::string_view given) { options.json = given.empty() ? "-" : given; });
  } else {
    command_line.text("--json", "FILE", options.json, "Write the results as JSON; - is standard output");
  }
  command_line.flag("-m,--yaml", options.yaml, "Print fabtests' YAML in place of the table");
  command_line.text("--samples", "FILE", options.samples, "Write every timed sample, with its time, as CSV");
  command_line.flag("--append", options.append, "Add this launch to the --csv and --samples files");
  command_line.text("--label", "TEXT", options.label, "Free text, kept with each row");
  command_line.flag("--wide", options.wide, "Show all columns on a terminal too, not only those that fit");
  command_line.flag("--gbits", options.gbits, "Print rates in Gbit/sec; files keep MB/sec");
  command_line.flag("--histogram", options.histogram, "Print each row's distribution of times");
}

void add_options(CommandLine& command_line, FabricOptions& options) {
  command_line.section("Fabric");
  command_line.text("-p,--provider", "NAME", options.provider,
                    "libfabric provider (default: the fastest that reaches the peer)");
  command_line.text("-f,--fabric", "NAME", options.fabric, "libfabric fabric");
  command_line.text("-d,--domain", "NAME", options.domain,
                    "The card or interface (default: the nearest); A,B or all for several");
  command_line.seconds(
      "--timeout", options.timeout,
      fmt::format("Longest wait for a silent peer (default {})", in_seconds(options.timeout)));
}

void add_parallel_copy_option(CommandLine& command_line, std::optional<std::size_t>& bytes) {
  command_line.bytes(
      "--parallel-copy-size", bytes,
      fmt::format("Split copies and sums among the process's cores from this size on (default: "
                  "FABMARK_PARALLEL_COPY_SIZE, or else {})",
                  format_bytes(compute::Threads::usual_threshold)));
}

void add_options(cli::CommandLine& command_line, compute::DeviceOptions& options, bool uses_provider) {
  command_line.section("GPU");
  command_line.choice<compute::Memory>(
      "--memory", options.memory,
      "Where the buffers are (default host); cuda needs a build with FABMARK_CUDA");
  command_line.value("--device", "N", "The GPU to use (default: a node's GPUs go to its processes in turn)",
                     [&options](std::string_view given) {
                       options.ordinal = static_cast<int>(parse_whole(given, 0, 1023));
                     });
  if (uses_provider) {
    command_line.flag("--staged", options.staged,
                      "Copy through pinned memory even where the provider can reach the GPU");
  }
}

void validate(const compute::DeviceOptions& options) {
  if (options.memory == compute::Memory::host && (options.ordinal || options.staged))
    fail<UsageError>("{} needs --memory cuda", options.ordinal ? "--device" : "--staged");
}

}  // namespace fabmark::bench
