#include "results/accept/check.hpp"

#include <fmt/core.h>
#include <fnmatch.h>

#include <algorithm>

#include "util/units.hpp"

namespace fabmark::results {

std::optional<double> figure_in(const Result& row, const Column& column) {
  if (const auto* real = std::get_if<Result::Real Result::*>(&column.field)) return row.**real;
  const auto field = std::get<Result::Whole Result::*>(column.field);
  const bool empty_means_one = field == &Result::streams || field == &Result::groups;
  const Result::Whole whole = empty_means_one ? (row.*field).value_or(1) : row.*field;
  return whole ? std::optional(static_cast<double>(*whole)) : std::nullopt;
}

std::string cell_in(const Result& row, const Column& column) {
  if (column.holds_text()) return column.text_in(row);
  const std::optional<double> figure = figure_in(row, column);
  return figure ? fmt::format("{}", *figure) : "";
}

bool Condition::matches(const std::string& cell) const {
  return std::ranges::any_of(values, [&](const std::string& value) {
    return value == cell || (is_pattern(value) && fnmatch(value.c_str(), cell.c_str(), 0) == 0);
  });
}

std::string Limit::text_of(double figure) const {
  if (is_rate()) return is_in_bits ? format_bit_rate(figure) : format_rate(figure);
  return column->name.ends_with("_us") ? format_time(figure) : fmt::format("{:.4g} {}", figure, column->name);
}

}  // namespace fabmark::results
