#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "results/schema/histogram.hpp"

// The format of --samples.
namespace fabmark::results {

inline constexpr std::string_view samples_header = "run_id,row,time_us,value_us";

/// A line for each sample of result row `row`.
std::string sample_lines(std::string_view run_id, std::uint64_t row, Clock::time_point launch_start,
                         std::span<const Sample> samples);

}  // namespace fabmark::results
