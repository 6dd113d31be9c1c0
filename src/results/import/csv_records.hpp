#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <span>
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

struct CsvStart {
  Lines lines;  ///< from the header on
  char separator;
};

/// Looks for a header near the top. Titles, or a launcher's warnings, may stand above it.
std::optional<CsvStart> find_csv_header(std::string_view text,
                                        const std::function<bool(std::span<const std::string>)>& is_header);

/// Whether a record is a comment, a spreadsheet's totals, or a line of prose such as a warning from mpirun.
/// `width` is the header's number of cells.
bool is_remark(const CsvRecord& record, std::size_t width);

/// Throws unless a row has `width` cells, apart from empty ones after them.
void require_width(std::span<const std::string> cells, std::size_t width, char separator);

}  // namespace fabmark::results
