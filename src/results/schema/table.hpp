#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "results/schema/result.hpp"

namespace fabmark::results {

/// A column of the table that people read, from the most useful to the least: a narrow terminal loses the
/// last.
enum class Cell {
  // What was measured.
  step,
  backend,
  variant,
  dtype,
  copy_variant,  ///< `variant` and `dtype` for fabmark-copy, whose texts are shorter
  copy_dtype,
  streams,
  // Whether it was right, and how fast.
  wrong,
  lost,
  early_markers,
  same_at_any_length,
  same_on_all_ranks,
  same_when_repeated,
  mean_ulp,
  max_ulp,
  p50,
  speedup,
  rate_ratio,  ///< `speedup` where it compares rates and not medians
  limit,
  share_of_limit,
  hidden_share,
  objective,
  test_error,
  mb_per_s,
  min_stream_mb_per_s,
  compute,
  communication,
  algorithm,
  bus_mb_per_s,
  mean,
  waiting,
  million_per_s,
  p99,
  p999,
  cpu_percent,
  // Details.
  bytes,
  iterations,
  calls,
  max,
  network_bytes,
  skew,
  slowest_rank,
  time,
  total,
};

using Table = std::vector<Cell>;

/// The unit in which people read rates. Files always have MB/s.
struct RateUnit {
  std::string_view name = "MB";  ///< a second, as in "MB/sec"
  std::string_view definition = "MB is 10^6 bytes";
  double per_mb = 1;
};

inline constexpr RateUnit gigabits{"Gbit", "Gbit is 10^9 bits", 0.008};

/// fabtests' seven columns, then p50, p99 and max, then `more`.
Table standard_table(std::initializer_list<Cell> more = {});

struct ShownCell {
  std::string title;
  std::size_t width;
  std::string text;  ///< empty for an empty field
};

/// As a pipe or a file gets it.
ShownCell shown_cell(Cell cell, const Result& row, const RateUnit& unit = {});

std::string table_header(const Table& table, const RateUnit& unit = {});

/// Shows "-" for an empty field, and ends with the row's note.
std::string table_row(const Table& table, const Result& result, const RateUnit& unit = {});

}  // namespace fabmark::results
