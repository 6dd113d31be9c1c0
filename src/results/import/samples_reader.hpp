#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string_view>

// Reads the files of --samples, which may be far larger than memory.
namespace fabmark::results {

struct SampleRecord {
  std::string_view run_id;
  std::uint64_t row;
  double time_us;
  double value_us;
};

/// Whether the header of samples stands near the top of this UTF-8 text.
bool holds_samples(std::string_view text);

/// False for a pipe, which cannot be read twice.
bool is_samples_file(const std::filesystem::path& path);

/// Calls `visit` with each sample in turn. Errors are UsageErrors with file and line.
void read_samples_file(const std::filesystem::path& path,
                       const std::function<void(const SampleRecord&)>& visit);

}  // namespace fabmark::results
