#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "util/text_file.hpp"

// All CSV is split into cells here, by libcsv.
namespace fabmark::results {

using CsvCells = std::vector<std::string>;

struct CsvRecord {
  CsvCells cells;
  std::string text;      ///< as in the file: several lines if a quoted cell holds a line ending
  std::size_t line = 0;  ///< where the record starts
  bool has_line_ending = false;
  bool has_open_quote = false;
};

/// Calls `visit` with each record, blank ones too, until it returns false.
void for_each_csv_record(Lines lines, char separator, const std::function<bool(const CsvRecord&)>& visit);

/// The cells of the first record in `text`.
CsvCells csv_cells(std::string_view text, char separator = ',');

}  // namespace fabmark::results
