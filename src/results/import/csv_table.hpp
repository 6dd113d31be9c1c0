#pragma once

#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "results/schema/csv_records.hpp"

namespace fabmark::results {

/// A table in a CSV file as people and spreadsheets save it: with any separator and decimal mark, titles
/// above the header, and comments, totals or the header again between the rows.
class CsvTable {
 public:
  enum class Cell { text, whole, real };

  /// Returns what each column holds if the cells are a header, and otherwise nothing.
  using HeaderReader = std::function<std::vector<Cell>(const CsvCells&)>;

  /// Looks for the header near the top.
  CsvTable(Lines lines, HeaderReader read_header);

  bool has_header() const { return !columns_.empty(); }

  /// Calls `take_row` with each row, which has at least the header's cells, and keeps `line` up to date.
  void read(std::size_t& line, const std::function<void(const CsvRecord&)>& take_row);

  /// The number in a cell, by the file's decimal mark. `column` is for the message if that is unknown.
  std::optional<double> number(std::string_view cell, std::string_view column) const;

 private:
  void find_decimal_mark();

  Lines lines_;
  HeaderReader read_header_;
  std::vector<Cell> columns_;
  char separator_ = ',';
  std::optional<char> decimal_mark_;
};

}  // namespace fabmark::results
