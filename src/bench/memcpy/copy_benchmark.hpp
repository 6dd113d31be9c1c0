#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "bench/harness/options.hpp"
#include "compute/device/device.hpp"

namespace fabmark::bench {

struct CopyOptions {
  std::vector<DataType> types{DataType::fp32};
  std::optional<DataType> out_type;
  std::optional<std::size_t> parallel_copy_bytes;
  compute::DeviceOptions device;
  SweepOptions sweep;
  OutputOptions output;
};

/// Measures copies, casts and adds in the memory of the host or of a GPU.
ExitStatus measure_copies(const CommandLine& command_line, const CopyOptions& options);

/// Names the size from which threads always beat memcpy, given their speed-up at each size.
std::string describe_crossover(const std::map<std::uint64_t, double>& speedups);

}  // namespace fabmark::bench
