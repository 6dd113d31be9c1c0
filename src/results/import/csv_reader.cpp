#include <algorithm>
#include <utility>

#include "results/import/cells.hpp"
#include "results/import/csv_records.hpp"
#include "results/import/row_stream.hpp"
#include "results/schema/formats.hpp"
#include "util/error.hpp"

namespace fabmark::results {
namespace {

/// Titles, or a launcher's warnings, may stand above the header.
constexpr std::size_t most_lines_above_header = 1000;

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

/// Whether the only mark in a number such as "1,234" could be either a decimal mark or a thousands separator.
bool mark_is_ambiguous(std::string_view number) {
  const std::size_t mark = number.find_first_of(".,");
  return mark <= 3 && number.size() == mark + 4 && number[0] != '0' && is_digits(number.substr(0, mark)) &&
         is_digits(number.substr(mark + 1));
}

/// The decimal mark, '.' or ',', if this number shows which one its file uses. A number in a column of whole
/// numbers can only have thousands separators, unless its decimals are all zero.
std::optional<char> decimal_mark_shown_by(std::string_view number, bool is_whole = false) {
  const std::size_t last = number.find_last_of(".,");
  const bool ambiguous = mark_is_ambiguous(number);
  if (last == std::string_view::npos || (ambiguous && (!is_whole || number.ends_with("000"))))
    return std::nullopt;
  const bool separates_thousands = ambiguous || number.find(number[last]) != last;
  return (number[last] == '.') == separates_thousands ? ',' : '.';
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
      if (!take_header(record.cells) && !is_remark(record)) take_row(record);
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

  /// Whether a record is a comment, a spreadsheet's totals, or a line of prose such as a warning from mpirun.
  bool is_remark(const CsvRecord& record) const {
    const auto& cells = record.cells;
    if (cells.size() != header_.size() && cells[0].starts_with('#')) return true;
    const std::string first = lower_case(cells[0]);
    if (first == "total" || first == "grand total" || first == "average" || first == "```") return true;
    const bool alone = std::all_of(cells.begin() + 1, cells.end(), std::mem_fn(&std::string::empty));
    const bool prose = cells[0].find(' ') != std::string::npos || cells[0].starts_with("--");
    return alone && prose && record.has_line_ending && !is_digits(cells[0].substr(0, 1));
  }

  void take_row(const CsvRecord& record) {
    require_whole_row(record.cells, record.has_line_ending);
    Result row;
    for (std::size_t i = 0; i < header_.size(); ++i) {
      if (header_[i] == nullptr || record.cells[i].empty()) continue;
      const Column& column = *header_[i];
      const std::string_view cell = trim(record.cells[i]);
      store_cell(row, column, unguarded(cell),
                 holds_text(column) ? std::nullopt : to_local_number(cell, decimal_mark_for(cell, column)));
    }
    rows_.begin_table();
    rows_.add(std::move(row));
  }

  void require_whole_row(std::span<const std::string> cells, bool line_ended) {
    if (cells.size() < header_.size()) {
      fail<UsageError>("the row is cut off: it has {} of the header's {} cells", cells.size(),
                       header_.size());
    }
    const auto beyond = cells.subspan(header_.size());
    if (!std::all_of(beyond.begin(), beyond.end(), std::mem_fn(&std::string::empty))) {
      fail<UsageError>("the row has {} cells and the header {}; put quotes around a cell that holds a '{}'",
                       cells.size(), header_.size(), separator_);
    }
    const std::string& last = cells[header_.size() - 1];
    const Column* column = header_.back();
    if (column == nullptr) return;
    const bool ended = line_ended || !beyond.empty();
    // Rows of schema 1 end with a time in UTC, such as "03:04:05Z", unless a spreadsheet has reformatted
    // it.
    const auto& above = truncation_.previous();
    const bool is_utc =
        column->name == "started_at" && (above ? above->ends_with('Z') : header_.size() == schema1_columns);
    if (is_utc && !ended && !last.ends_with('Z')) TruncationCheck::refuse(last);
    truncation_.check(last, !holds_text(*column), ended);
  }

  char decimal_mark_for(std::string_view number, const Column& column) {
    if (!mark_is_ambiguous(number)) return decimal_mark_shown_by(number).value_or('.');
    if (!std::exchange(searched_for_mark_, true)) search_for_decimal_mark();
    if (decimal_mark_) return *decimal_mark_;
    if (number.find('.') != std::string_view::npos) return '.';
    if (separator_ == ';') return ',';
    fail<UsageError>(
        "{}: the comma in '{}' may mark decimals or thousands; save the numbers with a decimal point",
        column.name, number);
  }

  void search_for_decimal_mark() {
    for_each_csv_record(lines_, separator_, [this](const CsvRecord& record) {
      for (std::size_t i = 0; !decimal_mark_ && i < std::min(header_.size(), record.cells.size()); ++i) {
        const std::string_view cell = trim(record.cells[i]);
        if (header_[i] == nullptr || holds_text(*header_[i]) || !is_digits(cell.substr(0, 1))) continue;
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
  Lines lines(text);
  for (std::size_t i = 0; i <= most_lines_above_header; ++i) {
    const Lines from_here = lines;
    const auto line = lines.next();
    if (!line) break;
    for (const char separator : {',', ';', '\t', '|'}) {
      bool is_header = false;
      for_each_csv_record(Lines(line->text), separator, [&](const CsvRecord& record) {
        return is_header = as_header(record.cells).has_value();
      });
      if (!is_header) continue;
      CsvReader(from_here, separator, rows).read();
      return true;
    }
  }
  return false;
}

}  // namespace fabmark::results
