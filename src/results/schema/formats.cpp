#include "results/schema/formats.hpp"

#include <csv.h>
#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <cmath>

#include "results/schema/columns.hpp"

namespace fabmark::results {
namespace {

/// Empty for an empty cell.
std::string number_text(const Result& row, const Column& column) {
  if (const auto* whole = std::get_if<Result::Whole Result::*>(&column.field))
    return row.**whole ? std::to_string(*(row.**whole)) : "";
  // Twelve digits keep an application's objective whole and hide the noise of binary fractions.
  const Result::Real& value = row.*std::get<Result::Real Result::*>(column.field);
  return value && std::isfinite(*value) ? fmt::format("{:.12g}", *value) : "";
}

std::string csv_cell(std::string text) {
  if (text.find_first_of(csv_guarded_starts) == 0) text.insert(text.begin(), '\'');
  // Semicolons and tabs are quoted too, as some spreadsheets split on them.
  if (text.find_first_of(",;\t\"\r\n") == std::string::npos && !text.starts_with(' ') &&
      !text.ends_with(' ')) {
    return text;
  }
  std::string quoted(csv_write(nullptr, 0, text.data(), text.size()), '\0');
  csv_write(quoted.data(), quoted.size(), text.data(), text.size());
  return quoted;
}

std::string json_value(const Result& row, const Column& column) {
  const std::string text = column.holds_text() ? column.text_in(row) : number_text(row, column);
  if (text.empty()) return "null";
  return column.holds_text() ? json_string(text) : text;
}

}  // namespace

std::string csv_header() { return joined(result_columns(), ",", &Column::name) + "\r\n"; }

std::string csv_row(const Result& result) {
  const auto cell = [&](const Column& column) {
    return column.holds_text() ? csv_cell(column.text_in(result)) : number_text(result, column);
  };
  return joined(result_columns(), ",", cell) + "\r\n";
}

std::string json_row(const Result& result) {
  const auto member = [&](const Column& column) {
    return fmt::format("\"{}\": {}", column.name, json_value(result, column));
  };
  return fmt::format("{{{}}}", joined(result_columns(), ", ", member));
}

std::string yaml_header(const Launch& launch) {
  const std::string& command = launch.command;
  const bool plain = command.find_first_of("'#") == std::string::npos && !command.ends_with(':') &&
                     command.find(": ") == std::string::npos;
  return fmt::format("---\n{} :\n", plain ? command : json_string(command));
}

std::string yaml_row(const Result& result) {
  if (!result.elapsed_us) return fmt::format("# {} {}: {}\n", result.variant, result.dtype, result.note);
  // Where a launch has several rows of one size, further keys tell them apart.
  std::string more;
  if (!result.backend.empty()) more += fmt::format(", backend: {}", result.backend);
  if (!result.algorithm.empty()) more += fmt::format(", algorithm: {}", json_string(result.algorithm));
  if (!result.dtype.empty()) {
    more += fmt::format(", variant: {}, dtype: {}", json_string(result.variant), json_string(result.dtype));
  }
  if (result.step) more += fmt::format(", step: {}", *result.step);
  if (result.lost.value_or(0) != 0) more += fmt::format(", lost: {}", *result.lost);
  if (result.wrong.value_or(0) != 0) more += fmt::format(", wrong: {}", *result.wrong);
  return fmt::format(
      "- {{ xfer_size: {}, iterations: {}, total: {}, time: {:f}, MB/sec: {:f}, usec/xfer: {:f}, "
      "Mxfers/sec: {:f}{} }}\n",
      result.bytes.value_or(0), result.iterations.value_or(0), result.total_bytes.value_or(0),
      *result.elapsed_us / 1e6, result.mb_per_s.value_or(0), result.mean_us.value_or(0),
      result.transfers_per_s.value_or(0) / 1e6, more);
}

std::string json_string(std::string_view text) {
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

}  // namespace fabmark::results
