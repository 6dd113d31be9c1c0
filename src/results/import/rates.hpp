#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "results/schema/result.hpp"
#include "util/units.hpp"

// Checks a tool's bandwidth against the other figures of its row, which also shows the bandwidth's unit.
namespace fabmark::results {

inline constexpr double mb_per_mib = MiB / 1e6;

/// The bandwidths, in MB/s, that a row's other figures allow, given how they were rounded.
struct RateRange {
  double low;
  double high;
  std::string_view formula;  ///< in words, for the row's note
};

/// For a time whose last printed digit is worth `last_digit_us`.
RateRange size_over_time(double bytes, double us, double last_digit_us = 0.01);

/// For a row whose message rate is printed to one message a second.
RateRange size_times_message_rate(const Result& row);

/// `row.mb_per_s` holds the printed bandwidth, whose last digit is worth `last_digit`. Converts it by the
/// first of the `units`, each in MB, that puts it into the range, and returns that unit. If none does, it
/// converts by the first, gives the row Caveat::inconsistent and returns nothing.
std::optional<double> check_rate(Result& row, const RateRange& expected, double last_digit = 0.01,
                                 const std::vector<double>& units = {1});

}  // namespace fabmark::results
