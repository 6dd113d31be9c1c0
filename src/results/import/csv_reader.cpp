#include <algorithm>
#include <utility>

#include "results/import/cells.hpp"
#include "results/import/csv_records.hpp"
#include "results/import/row_stream.hpp"
#include "results/schema/formats.hpp"
#include "util/error.hpp"

namespace fabmark::results {
namespace {

/// A column for each cell of a header; null for one that is not fabmark's.
using Header = std::vector<const Column*>;

std::optional<Header> as_header(std::span<const std::string> cells) {
  Header header;
  for (const std::string& cell : cells) {
    // Files that were joined with `cat` each bring their own byte-order mark.
    header.push_back(find_column(without_prefix(cell, byte_order_mark)));
  }
  const auto is_measured = [](const Column* column) {
    return column != nullptr && std::holds_alternative<Result::Real Result::*>(column->field);
  };
  const auto known = std::ssize(header) - std::count(header.begin(), header.end(), nullptr);
  if (known < 2 || std::none_of(header.begin(), header.end(), is_measured)) return std::nullopt;
  return header;
}

std::string_view unguarded(std::string_view text) {
  const bool guarded = text.starts_with('\'') && text.find_first_of(csv_guarded_starts, 1) == 1;
  return text.substr(guarded ? 1 : 0);
}

class CsvReader {
 public:
  /// `lines` starts at the header.
  CsvReader(Lines lines, char separator, RowStream& rows)
      : lines_(lines), separator_(separator), rows_(rows) {}

  void read() {
    for_each_csv_record(lines_, separator_, [this](const CsvRecord& record) {
      rows_.set_line(record.line);
      if (record.has_open_quote) fail<UsageError>("a quote is never closed: the file is cut off");
      if (!take_header(record.cells) && !is_remark(record, header_.size())) take_row(record);
      return true;
    });
  }

 private:
  /// The header comes again where the output of several launches was put into one file.
  bool take_header(std::span<const std::string> cells) {
    const auto is_number = [](const std::string& cell) { return is_digits(cell); };
    if (!header_.empty() && std::any_of(cells.begin(), cells.end(), is_number)) return false;
    auto header = as_header(cells);
    if (!header) return false;
    for (const Column& column : result_columns()) {
      if (std::count(header->begin(), header->end(), &column) > 1) {
        fail<UsageError>("the header has the column '{}' twice", column.name);
      }
    }
    header_ = std::move(*header);
    truncation_ = {};
    return true;
  }

  void take_row(const CsvRecord& record) {
    require_whole_row(record.cells, record.has_line_ending);
    Result row;
    for (std::size_t i = 0; i < header_.size(); ++i) {
      if (header_[i] == nullptr || record.cells[i].empty()) continue;
      const Column& column = *header_[i];
      const std::string_view cell = trim(record.cells[i]);
      store_cell(row, column, unguarded(cell), column.holds_text() ? std::nullopt : number_in(cell, column));
    }
    rows_.begin_table();
    rows_.add(std::move(row));
  }

  void require_whole_row(std::span<const std::string> cells, bool line_ended) {
    require_width(cells, header_.size(), separator_);
    const std::string& last = cells[header_.size() - 1];
    const Column* column = header_.back();
    if (column == nullptr) return;
    const bool ended = line_ended || cells.size() > header_.size();
    // Rows of schema 1 end with a time in UTC, such as "03:04:05Z", unless a spreadsheet has reformatted
    // it.
    const auto& above = truncation_.previous();
    const bool is_utc =
        column->name == "started_at" && (above ? above->ends_with('Z') : header_.size() == schema1_columns);
    if (is_utc && !ended && !last.ends_with('Z')) TruncationCheck::refuse(last);
    truncation_.check(last, !column->holds_text(), ended);
  }

  std::optional<double> number_in(std::string_view cell, const Column& column) {
    if (const auto plain = to_number(cell); plain && !mark_is_ambiguous(cell)) return plain;
    return to_local_number(cell, decimal_mark_for(cell, column));
  }

  char decimal_mark_for(std::string_view number, const Column& column) {
    if (!mark_is_ambiguous(number)) return decimal_mark_shown_by(number).value_or('.');
    if (!std::exchange(searched_for_mark_, true)) search_for_decimal_mark();
    return decimal_mark_ ? *decimal_mark_ : usual_decimal_mark(number, column.name, separator_);
  }

  void search_for_decimal_mark() {
    for_each_csv_record(lines_, separator_, [this](const CsvRecord& record) {
      for (std::size_t i = 0; !decimal_mark_ && i < std::min(header_.size(), record.cells.size()); ++i) {
        const std::string_view cell = trim(record.cells[i]);
        if (header_[i] == nullptr || header_[i]->holds_text() || !is_digits(cell.substr(0, 1))) continue;
        decimal_mark_ =
            decimal_mark_shown_by(cell, std::holds_alternative<Result::Whole Result::*>(header_[i]->field));
      }
      return !decimal_mark_;
    });
  }

  Lines lines_;
  char separator_;
  RowStream& rows_;
  Header header_;
  TruncationCheck truncation_;
  std::optional<char> decimal_mark_;
  bool searched_for_mark_ = false;
};

}  // namespace

bool read_csv(std::string_view text, RowStream& rows) {
  const std::optional<CsvStart> start =
      find_csv_header(text, [](std::span<const std::string> cells) { return as_header(cells).has_value(); });
  if (start) CsvReader(start->lines, start->separator, rows).read();
  return start.has_value();
}

}  // namespace fabmark::results
