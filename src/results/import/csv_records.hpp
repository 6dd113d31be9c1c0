#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "results/import/lines.hpp"

namespace fabmark::results {

struct CsvRecord {
  std::vector<std::string> cells;
  std::size_t line = 0;  ///< where the record starts
  bool has_line_ending = false;
  bool has_open_quote = false;
};

/// Splits the lines with libcsv, and calls `visit` with each record that is not blank until it returns false.
void for_each_csv_record(Lines lines, char separator, const std::function<bool(const CsvRecord&)>& visit);

}  // namespace fabmark::results
