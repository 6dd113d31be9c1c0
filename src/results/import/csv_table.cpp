#include "results/import/csv_table.hpp"

#include <algorithm>
#include <span>
#include <utility>

#include "results/import/cells.hpp"
#include "util/error.hpp"
#include "util/units.hpp"

namespace fabmark::results {
namespace {

bool is_blank_cell(const std::string& cell) { return trim(cell).empty(); }

/// Whether a record is blank, a comment, a spreadsheet's totals, or prose such as a warning from mpirun.
bool is_remark(const CsvRecord& record, std::size_t width) {
  const CsvCells& cells = record.cells;
  if (std::ranges::all_of(cells, is_blank_cell)) return true;
  if (cells.size() != width && cells[0].starts_with('#')) return true;
  const std::string first = lower_case(std::string_view(cells[0]).substr(0, 12));
  if (first == "total" || first == "grand total" || first == "average" || first == "```") return true;
  const bool alone = std::all_of(cells.begin() + 1, cells.end(), is_blank_cell);
  const bool prose = cells[0].find(' ') != std::string::npos || cells[0].starts_with("--");
  return alone && prose && record.has_line_ending && !is_digits(cells[0].substr(0, 1));
}

/// Whether the only mark in a number such as "1,234" could mark either decimals or thousands.
bool mark_is_ambiguous(std::string_view number) {
  if (number.size() < 5 || number.size() > 7) return false;
  const std::size_t mark = number.size() - 4;
  return (number[mark] == '.' || number[mark] == ',') && number[0] != '0' &&
         is_digits(number.substr(0, mark)) && is_digits(number.substr(mark + 1));
}

/// The decimal mark, '.' or ',', if this number shows which one its file uses. In a column of whole numbers
/// an ambiguous mark separates thousands, unless only zeros follow it.
std::optional<char> decimal_mark_shown_by(std::string_view number, bool is_whole = false) {
  const std::size_t last = number.find_last_of(".,");
  const bool ambiguous = mark_is_ambiguous(number);
  if (last == std::string_view::npos || (ambiguous && (!is_whole || number.ends_with("000"))))
    return std::nullopt;
  const bool separates_thousands = ambiguous || number.find(number[last]) != last;
  return (number[last] == '.') == separates_thousands ? ',' : '.';
}

}  // namespace

CsvTable::CsvTable(Lines lines, HeaderReader read_header)
    : lines_(lines), read_header_(std::move(read_header)) {
  constexpr std::size_t most_lines_above = 1000;
  Lines top = lines.ahead();
  for (auto line = top.next(); line && line->number <= most_lines_above + 1; line = top.next()) {
    for (const char separator : {',', ';', '\t', '|'}) {
      separator_ = separator;
      columns_ = read_header_(csv_cells(line->text.substr(0, 64 * KiB), separator));
      if (has_header()) return;
    }
    lines_.next();
  }
}

void CsvTable::find_decimal_mark() {
  for_each_csv_record(lines_.ahead(), separator_, [this](const CsvRecord& record) {
    for (std::size_t i = 0; !decimal_mark_ && i < std::min(columns_.size(), record.cells.size()); ++i) {
      const std::string_view cell = trim(record.cells[i]);
      if (columns_[i] != Cell::text && is_digits(cell.substr(0, 1)))
        decimal_mark_ = decimal_mark_shown_by(cell, columns_[i] == Cell::whole);
    }
    return !decimal_mark_;
  });
}

void CsvTable::read(std::size_t& line, const std::function<void(const CsvRecord&)>& take_row) {
  find_decimal_mark();
  bool is_first = true;
  for_each_csv_record(lines_, separator_, [&](const CsvRecord& record) {
    const CsvCells& cells = record.cells;
    line = record.line;
    if (record.has_open_quote) fail<UsageError>("a quote is never closed: the file is cut off");
    // The header comes again where the output of several launches was put into one file.
    if (std::exchange(is_first, false) || std::ranges::none_of(cells, is_digits)) {
      if (std::vector<Cell> columns = read_header_(cells); !columns.empty()) {
        columns_ = std::move(columns);
        return true;
      }
    }
    const std::size_t width = columns_.size();
    if (is_remark(record, width)) return true;
    if (cells.size() < width)
      fail<UsageError>("the row is cut off: it has {} of the header's {} cells", cells.size(), width);
    if (!std::ranges::all_of(std::span(cells).subspan(width), is_blank_cell)) {
      fail<UsageError>("the row has {} cells and the header {}; put quotes around a cell that holds a '{}'",
                       cells.size(), width, separator_);
    }
    take_row(record);
    return true;
  });
}

std::optional<double> CsvTable::number(std::string_view cell, std::string_view column) const {
  if (!mark_is_ambiguous(cell)) {
    const std::optional<double> plain = to_number(cell);
    return plain ? plain : to_local_number(cell, decimal_mark_shown_by(cell).value_or('.'));
  }
  const char mark = cell[cell.size() - 4];
  if (!decimal_mark_ && mark == ',' && separator_ != ';') {
    fail<UsageError>(
        "{}: the comma in '{}' may mark decimals or thousands; save the numbers with a decimal point", column,
        cell);
  }
  return to_local_number(cell, decimal_mark_.value_or(mark));
}

}  // namespace fabmark::results
