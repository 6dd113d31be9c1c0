#include "results/import/cells.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <sstream>
#include <unordered_map>

#include "util/error.hpp"
#include "util/units.hpp"

namespace fabmark::results {
namespace {

/// The length from the decimal mark on, or -1 for an empty cell.
std::ptrdiff_t decimals_of(std::string_view cell) {
  if (cell.empty()) return -1;
  const std::size_t mark = cell.find_last_of(".,");
  return mark == std::string_view::npos ? 0 : static_cast<std::ptrdiff_t>(cell.size() - mark);
}

/// A spreadsheet saves 1048576 as it shows it in a narrow column: 1.05E+06.
bool has_lost_digits(std::string_view text, double value) {
  const std::size_t exponent = std::min(text.find('e'), text.find('E'));
  return exponent != std::string_view::npos && text.find_first_of(".,") < exponent &&
         value >= std::pow(10.0, static_cast<double>(exponent - 1));
}

bool is_placeholder(std::string_view text) {
  return text.empty() || text == "-" || text == "NA" || text == "N/A" || text == "n/a" || text == "null" ||
         text == "NULL";
}

void store_number(Result& row, const Column& column, double value) {
  if (std::isnan(value)) fail<UsageError>("{} is NaN, not a number", column.name);
  if (std::isinf(value)) fail<UsageError>("{} is infinite", column.name);
  const bool may_be_negative = column.name == "objective" || column.name == "hidden_share";
  if (value < 0 && !may_be_negative) fail<UsageError>("{} is negative: {}", column.name, value);
  if (const auto* real = std::get_if<Result::Real Result::*>(&column.field)) {
    row.** real = value;
    return;
  }
  if (value != std::floor(value) || value >= 0x1p64) {
    fail<UsageError>("{}: {} is not a whole number of 64 bits", column.name, value);
  }
  row.*std::get<Result::Whole Result::*>(column.field) = static_cast<std::uint64_t>(value);
  if (row.schema > current_schema) {
    fail<UsageError>("schema {} is newer than this fabmark reads ({}); update fabmark", value,
                     current_schema);
  }
}

}  // namespace

std::string column_name(std::string_view title) {
  return replaced(lower_case(trim(title)), {{" ", "_"}, {"-", "_"}});
}

const Column* find_column(std::string_view name) {
  static const auto by_name = [] {
    std::unordered_map<std::string_view, const Column*> columns;
    for (const Column& column : result_columns()) columns[column.name] = &column;
    return columns;
  }();
  auto found = by_name.find(name);
  if (found == by_name.end()) found = by_name.find(column_name(name));
  return found == by_name.end() ? nullptr : found->second;
}

bool is_measured(const Column* column) {
  return column != nullptr && std::holds_alternative<Result::Real Result::*>(column->field);
}

std::optional<double> to_number(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return value;
}

std::optional<double> to_local_number(std::string_view text, char decimal_mark) {
  if (const auto plain = to_number(text); plain && decimal_mark == '.') return plain;
  struct GroupsOfThree : std::numpunct<char> {
    std::string do_grouping() const override { return "\3"; }
  };
  static const std::locale grouped(std::locale::classic(), new GroupsOfThree);
  std::istringstream in(replaced(text, {{{&decimal_mark, 1}, "."},
                                        {".", ","},
                                        {" ", ","},
                                        {"'", ","},
                                        {no_break_space, ","},
                                        {"\u202F", ","},
                                        {"\u2019", ","}}));
  in.imbue(grouped);
  double value = 0;
  return in >> value && in.eof() ? std::optional(value) : std::nullopt;
}

void store_cell(Result& row, const Column& column, std::string_view text, std::optional<double> value) {
  if (column.holds_text()) return column.store_text(row, text);
  if (is_placeholder(text)) return;
  if (column.name == "bytes") {
    if (value && has_lost_digits(text, *value)) {
      fail<UsageError>("bytes: '{}' has been rounded; save the column with all its digits", excerpt(text));
    }
    if (!value && is_digits(text.substr(0, 1))) {
      row.bytes = parse_bytes(excerpt(text));
      return;
    }
  }
  if (!value) fail<UsageError>("{}: '{}' is not a number", column.name, excerpt(text));
  store_number(row, column, *value);
}

void store_text(Result& row, std::string_view column, std::string_view text, double scale) {
  const auto number = to_number(text);
  store_cell(row, *find_column(column), text, number ? *number * scale : number);
}

void TruncationCheck::check(std::string_view cell, bool is_number, bool line_ended) {
  const std::string_view above = previous_ ? *previous_ : cell;
  const bool cut = is_number
                       ? cell.ends_with('.') || (same_decimals_ && decimals_of(cell) < decimals_of(above))
                       : above.size() > cell.size() && above.starts_with(cell);
  const bool may_be_empty = !is_number && cell.empty() && some_empty_;
  if (cut && !line_ended && !may_be_empty) refuse(cell);
  some_empty_ = some_empty_ || cell.empty();
  same_decimals_ = same_decimals_ && decimals_of(above) == decimals_of(cell);
  previous_ = cell;
}

void TruncationCheck::refuse(std::string_view cell) {
  fail<UsageError>("the file is cut off in its last cell, '{}'; if that is whole, end the line",
                   excerpt(cell));
}

}  // namespace fabmark::results
