#pragma once

#include <vector>

#include "bench/harness/options.hpp"
#include "bench/harness/reporter.hpp"
#include "compute/device/device.hpp"

namespace fabmark::bench {

/// fabmark-copy on a device: its own copy, these kernels, and copies to and from the host.
ExitStatus measure_device(const compute::DeviceOptions& options,
                          const std::vector<compute::Arithmetic>& kernels, const SweepOptions& sweep,
                          results::Launch launch, Reporter& reporter, Watchdog& watchdog);

}  // namespace fabmark::bench
