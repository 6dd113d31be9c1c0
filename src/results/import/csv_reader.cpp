#include <algorithm>

#include "results/import/cells.hpp"
#include "results/import/csv_records.hpp"
#include "results/import/formats.hpp"
#include "results/import/local_numbers.hpp"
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
  const auto is_figure = [](const Column* column) {
    return column != nullptr && std::holds_alternative<Result::Real Result::*>(column->field);
  };
  const auto known = std::ssize(header) - std::count(header.begin(), header.end(), nullptr);
  if (known < 2 || std::none_of(header.begin(), header.end(), is_figure)) return std::nullopt;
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
      : lines_(lines), separator_(separator), records_(lines, separator), rows_(rows) {}

  void read() {
    while (records_.next()) {
      rows_.set_line(records_.line());
      if (records_.has_open_quote()) fail<UsageError>("a quote is never closed: the file is cut off");
      if (!take_header() && !is_remark()) take_row();
    }
  }

 private:
  /// The header comes again where the output of several launches was put into one file.
  bool take_header() {
    const auto cells = records_.cells();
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
    last_cell_ = {};
    return true;
  }

  /// A comment, a spreadsheet's row of totals, or prose alone in the first cell: a footer, a launcher's
  /// message.
  bool is_remark() const {
    const auto cells = records_.cells();
    if (cells.empty()) return true;
    if (cells.size() != header_.size() && cells[0].starts_with('#')) return true;
    const std::string first = lower_case(cells[0]);
    if (first == "total" || first == "grand total" || first == "average" || first == "```") return true;
    const bool alone = std::all_of(cells.begin() + 1, cells.end(), std::mem_fn(&std::string::empty));
    const bool prose = cells[0].find(' ') != std::string::npos || cells[0].starts_with("--");
    return alone && prose && records_.has_line_ending() && !is_digits(cells[0].substr(0, 1));
  }

  void take_row() {
    const auto cells = records_.cells();
    require_whole_row(cells);
    Result row;
    for (std::size_t i = 0; i < header_.size(); ++i) {
      if (header_[i] == nullptr || cells[i].empty()) continue;
      const std::string_view cell = trim(cells[i]);
      if (holds_text(*header_[i])) {
        store_cell(row, *header_[i], unguarded(cell));
      } else if (is_digits(cell)) {
        store_cell(row, *header_[i], cell);
      } else {
        store_cell(row, *header_[i], plain_number(cell, decimal_mark_for(cell, *header_[i])));
      }
    }
    rows_.begin_table();
    rows_.add(std::move(row));
  }

  void require_whole_row(std::span<const std::string> cells) {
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
    if (!records_.has_line_ending() && beyond.empty() && is_cut(last)) fail_cut_in_last_cell(last);
    last_cell_.remember(last);
  }

  bool is_cut(std::string_view cell) const {
    const Column* column = header_.back();
    if (column == nullptr) return false;
    if (!holds_text(*column)) return last_cell_.number_is_cut(cell);
    if (column->name != "started_at") return last_cell_.text_is_cut(cell);
    // The last column of fabmark's own files, which a spreadsheet may have put in another form.
    const bool as_written = last_cell_.previous() ? last_cell_.previous()->ends_with('Z')
                                                  : header_.size() == result_columns().size();
    return as_written ? !cell.ends_with('Z') : last_cell_.text_is_cut(cell);
  }

  char decimal_mark_for(std::string_view number, const Column& column) {
    if (!mark_is_ambiguous(number)) return decimal_mark_shown_by(number).value_or('.');
    if (!searched_for_mark_) decimal_mark_ = search_for_decimal_mark();
    searched_for_mark_ = true;
    if (decimal_mark_) return *decimal_mark_;
    if (number.find('.') != std::string_view::npos) return '.';
    if (separator_ == ';') return ',';
    fail<UsageError>(
        "{}: the comma in '{}' may mark decimals or thousands; save the numbers with a decimal point",
        column.name, number);
  }

  std::optional<char> search_for_decimal_mark() const {
    for (CsvRecords records(lines_, separator_); records.next();) {
      for (std::size_t i = 0; i < std::min(header_.size(), records.cells().size()); ++i) {
        if (header_[i] == nullptr || holds_text(*header_[i])) continue;
        const std::string_view cell = trim(records.cells()[i]);
        if (!is_digits(cell.substr(0, 1))) continue;
        if (const auto mark = decimal_mark_shown_by(cell)) return mark;
        const bool whole = std::holds_alternative<Result::Whole Result::*>(header_[i]->field);
        if (whole && mark_is_ambiguous(cell) && !cell.ends_with("000")) {
          return cell.find('.') == std::string_view::npos ? '.' : ',';
        }
      }
    }
    return std::nullopt;
  }

  Lines lines_;
  char separator_;
  CsvRecords records_;
  RowStream& rows_;
  Header header_;
  LastCell last_cell_;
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
      CsvRecords records(Lines(line->text), separator);
      if (!records.next() || !as_header(records.cells())) continue;
      CsvReader(from_here, separator, rows).read();
      return true;
    }
  }
  return false;
}

}  // namespace fabmark::results
