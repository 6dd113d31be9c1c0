#pragma once

#include <functional>
#include <span>

#include "bench/harness/printer.hpp"

// The columns of a terminal. Their figures carry units, and all follow from one statistic.
namespace fabmark::bench {

/// The rows that share a line: one, or one for each back end.
using ScreenLine = std::span<const results::Result>;

struct ScreenColumn {
  std::string title;
  std::size_t width;
  std::function<std::string(ScreenLine)> text;
  bool is_left_aligned = false;
};

using ScreenColumns = std::vector<ScreenColumn>;

/// Whether the row is shown by its rate and its mean time. Others are shown by their median.
bool is_shown_by_rate(const results::Result& row);

/// For a line with one row: the most useful of `table`'s columns that fit in `width`.
ScreenColumns columns_for_rows(results::Table table, bool by_rate, std::size_t width,
                               const results::RateUnit& unit);

/// The time of each back end, and then what the first achieves. `legend` gets a sentence on those columns.
ScreenColumns columns_side_by_side(const results::Table& table, const ScreenLayout& layout, std::size_t width,
                                   const results::RateUnit& unit, std::string& legend);

/// The first back end's row, whose speed-up the line shows. Null if it is missing.
const results::Result* leading_row(ScreenLine line, const ScreenLayout& layout);

std::string rate_text(double mb_per_s, const results::RateUnit& unit);

}  // namespace fabmark::bench
