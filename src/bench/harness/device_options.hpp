#pragma once

#include "cli/command_line.hpp"
#include "compute/device/device.hpp"

namespace fabmark {

/// --memory and --device, and --staged if the program uses a provider.
void add_options(CommandLine& command_line, DeviceOptions& options, bool uses_provider = true);

/// Throws a UsageError for a device's option without --memory cuda.
void validate(const DeviceOptions& options);

}  // namespace fabmark
