#include <algorithm>
#include <utility>

#include "results/import/cells.hpp"
#include "results/import/csv_table.hpp"
#include "results/import/derive_facts.hpp"
#include "results/import/row_stream.hpp"
#include "results/schema/formats.hpp"
#include "util/error.hpp"

namespace fabmark::results {
namespace {

CsvTable::Cell cell_of(const Column* column) {
  if (column == nullptr || column->holds_text()) return CsvTable::Cell::text;
  return is_measured(column) ? CsvTable::Cell::real : CsvTable::Cell::whole;
}

/// Removes the apostrophe that keeps a spreadsheet from taking a text for a formula.
std::string_view unguarded(std::string_view text) {
  const bool guarded = text.starts_with('\'') && text.find_first_of(csv_guarded_starts, 1) == 1;
  return text.substr(guarded ? 1 : 0);
}

class CsvReader {
 public:
  std::vector<CsvTable::Cell> take_header(const CsvCells& cells) {
    std::vector<const Column*> header(cells.size());
    std::ranges::transform(cells, header.begin(), find_column);
    if (std::ssize(header) - std::ranges::count(header, nullptr) < 2) return {};
    if (std::ranges::none_of(header, is_measured)) return {};
    std::vector<CsvTable::Cell> kinds;
    for (const Column* column : header) {
      if (column != nullptr && std::ranges::count(header, column) > 1)
        fail<UsageError>("the header has the column '{}' twice", column->name);
      kinds.push_back(cell_of(column));
    }
    header_ = std::move(header);
    truncation_ = {};
    return kinds;
  }

  Result row_of(const CsvRecord& record, const CsvTable& table) {
    check_last_cell(record);
    Result row;
    for (std::size_t i = 0; i < header_.size(); ++i) {
      if (header_[i] == nullptr || record.cells[i].empty()) continue;
      const Column& column = *header_[i];
      const std::string_view cell = trim(record.cells[i]);
      store_cell(row, column, unguarded(cell),
                 column.holds_text() ? std::nullopt : table.number(cell, column.name));
    }
    derive_facts(row);
    return row;
  }

 private:
  void check_last_cell(const CsvRecord& record) {
    const Column* column = header_.back();
    if (column == nullptr) return;
    const std::string& last = record.cells[header_.size() - 1];
    const bool ended = record.has_line_ending || record.cells.size() > header_.size();
    // Rows of schema 1 end with a time in UTC, such as "03:04:05Z", unless a spreadsheet has reformatted it.
    const auto& above = truncation_.previous();
    const bool is_utc =
        column->name == "started_at" && (above ? above->ends_with('Z') : header_.size() == schema1_columns);
    if (is_utc && !ended && !last.ends_with('Z')) TruncationCheck::refuse(last);
    truncation_.check(last, !column->holds_text(), ended);
  }

  std::vector<const Column*> header_;  ///< null for a column that is not fabmark's
  TruncationCheck truncation_;
};

}  // namespace

bool read_csv(std::string_view text, RowStream& rows) {
  CsvReader reader;
  CsvTable table(Lines(text), [&](const CsvCells& cells) { return reader.take_header(cells); });
  if (!table.has_header()) return false;
  table.read(rows.place.line, [&](const CsvRecord& record) {
    rows.begin_table(Form::stored);
    rows.add(rows.only_counts() ? Result{} : reader.row_of(record, table));
  });
  return true;
}

}  // namespace fabmark::results
