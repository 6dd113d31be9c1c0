#pragma once

#include <span>
#include <string>
#include <vector>

#include "results/schema/row_key.hpp"

namespace fabmark::results {

/// A minimum or a maximum of one CSV column, and the rows that were held against it.
struct DrawnLimit {
  struct Row {
    RowKey key;
    double figure;  ///< the row's value in the column
  };

  std::string check;   ///< the name of the check that set it
  std::string column;  ///< such as "bus_mb_per_s"
  bool is_minimum = false;
  double value = 0;
  std::vector<Row> rows;  ///< in any order; a key may come several times

  /// How far a figure is on the wrong side. Above 0, it misses the limit.
  double excess(double figure) const { return is_minimum ? value - figure : figure - value; }

  /// "p99_us at most 200 ms"
  std::string text() const;
};

/// A section with a chart for each limit that has rows: the worst rows as bars, and the limit as a line.
std::string limits_section(std::span<const DrawnLimit> limits);

}  // namespace fabmark::results
