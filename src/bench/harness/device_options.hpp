#pragma once

#include "bench/harness/options.hpp"
#include "compute/device/device.hpp"

namespace fabmark::bench {

/// --memory and --device, and --staged if the program uses a provider.
void add_options(CommandLine& command_line, compute::DeviceOptions& options, bool uses_provider = true);

/// Throws a UsageError for a device's option without --memory cuda.
void validate(const compute::DeviceOptions& options);

}  // namespace fabmark::bench
