#pragma once

#include <vector>

#include "device/device.hpp"
#include "harness/options.hpp"
#include "harness/reporter.hpp"

namespace fabmark {

/// fabmark-copy on a device: its own copy, these kernels, and copies to and from the host.
ExitStatus measure_device(const DeviceOptions& options, const std::vector<Arithmetic>& kernels,
                          const SweepOptions& sweep, Launch launch, Reporter& reporter, Watchdog& watchdog);

}  // namespace fabmark
