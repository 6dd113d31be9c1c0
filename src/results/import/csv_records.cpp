#include "results/import/csv_records.hpp"

#include <algorithm>

namespace fabmark::results {
namespace {

/// As many columns as a spreadsheet has. Cells beyond them are dropped, which keeps memory bounded.
constexpr std::size_t most_cells = 16'384;

}  // namespace

CsvRecords::CsvRecords(Lines lines, char separator) : lines_(lines) {
  csv_init(&parser_, CSV_REPALL_NL);
  csv_set_delim(&parser_, static_cast<unsigned char>(separator));
}

CsvRecords::~CsvRecords() { csv_free(&parser_); }

bool CsvRecords::next() {
  while (read_record()) {
    const auto filled = [](const std::string& cell) { return !trim(cell).empty(); };
    if (has_open_quote_ || std::any_of(cells().begin(), cells().end(), filled)) return true;
  }
  return false;
}

bool CsvRecords::read_record() {
  count_ = 0;
  first_line_ = 0;
  complete_ = false;
  while (const auto line = lines_.next()) {
    if (first_line_ == 0) first_line_ = line->number;
    // libcsv grows its buffer by a fixed step, which would make a long cell cost quadratic time.
    csv_set_blk_size(&parser_, std::max(csv_get_buffer_size(&parser_), line->text.size()));
    csv_parse(&parser_, line->text.data(), line->text.size(), take_cell, end_record, this);
    if (complete_) return true;
  }
  if (first_line_ == 0) return false;
  has_line_ending_ = false;
  csv_set_opts(&parser_, CSV_STRICT | CSV_STRICT_FINI);
  has_open_quote_ = csv_fini(&parser_, take_cell, end_record, this) != 0;
  return true;
}

void CsvRecords::take_cell(void* text, std::size_t size, void* self) noexcept {
  auto& records = *static_cast<CsvRecords*>(self);
  if (records.count_ == most_cells) return;
  if (records.count_ == records.cells_.size()) records.cells_.emplace_back();
  records.cells_[records.count_++].assign(static_cast<const char*>(text), size);
}

void CsvRecords::end_record(int /*ending*/, void* self) noexcept {
  static_cast<CsvRecords*>(self)->complete_ = true;
}

}  // namespace fabmark::results
