#include "bench/harness/device_options.hpp"

namespace fabmark::bench {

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
