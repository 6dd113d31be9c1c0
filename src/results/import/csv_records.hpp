#pragma once

#include <csv.h>

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "results/import/lines.hpp"

namespace fabmark::results {

/// libcsv, turned round so that the caller asks for one record after another.
class CsvRecords {
 public:
  CsvRecords(Lines lines, char separator);
  CsvRecords(const CsvRecords&) = delete;
  CsvRecords& operator=(const CsvRecords&) = delete;
  ~CsvRecords();

  /// Moves to the next record that is not blank. False at the end of the text.
  bool next();

  std::span<const std::string> cells() const { return {cells_.data(), count_}; }
  std::size_t line() const { return first_line_; }
  bool has_line_ending() const { return has_line_ending_; }
  bool has_open_quote() const { return has_open_quote_; }

 private:
  static void take_cell(void* text, std::size_t size, void* self) noexcept;
  static void end_record(int ending, void* self) noexcept;
  bool read_record();

  csv_parser parser_{};
  Lines lines_;
  std::vector<std::string> cells_;  ///< only grows, so that the strings keep their memory
  std::size_t count_ = 0;
  std::size_t first_line_ = 0;
  bool complete_ = false;
  bool has_line_ending_ = true;
  bool has_open_quote_ = false;
};

}  // namespace fabmark::results
