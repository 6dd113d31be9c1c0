#include "results/schema/samples_file.hpp"

#include <fmt/compile.h>

#include <cmath>

namespace fabmark::results {

std::string sample_lines(std::string_view run_id, std::uint64_t row, Clock::time_point launch_start,
                         std::span<const Sample> samples) {
  const std::string start = fmt::format("{},{},", run_id, row);
  fmt::memory_buffer lines;
  for (const Sample& sample : samples) {
    lines.append(start);
    // Nothing is measured while this runs, and a value's shortest form is quicker than fixed decimals.
    fmt::format_to(fmt::appender(lines), FMT_COMPILE("{},{}\r\n"),
                   in_microseconds(sample.start - launch_start), std::round(sample.nanoseconds * 1e3) / 1e6);
  }
  return fmt::to_string(lines);
}

}  // namespace fabmark::results
