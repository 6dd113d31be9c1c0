#include "results/schema/formats.hpp"

#include <csv.h>
#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <cmath>

#include "results/schema/columns.hpp"

namespace fabmark::results {
namespace {

std::string number_text(const Result::Whole& value) { return value ? std::to_string(*value) : ""; }

// Twelve digits keep a workload's objective whole and hide the noise of binary fractions.
std::string number_text(const Result::Real& value) {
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

std::string csv_cell(const auto& number) { return number_text(number); }

std::string json_value(const std::string& text) { return text.empty() ? "null" : json_string(text); }

std::string json_value(const auto& number) {
  const std::string text = number_text(number);
  return text.empty() ? "null" : text;
}

}  // namespace

std::string csv_header() { return joined(result_columns(), ",", &Column::name) + "\r\n"; }

std::string csv_row(const Result& result) {
  const auto cell = [&](const Column& column) {
    // A reader tells by the number of decimals whether a file was cut off in its last cell.
    if (column.name == "cpu_percent" && result.cpu_percent) return fmt::format("{:.1f}", *result.cpu_percent);
    return std::visit([&](auto field) { return csv_cell(result.*field); }, column.field);
  };
  return joined(result_columns(), ",", cell) + "\r\n";
}

std::string json_row(const Result& result) {
  const auto member = [&](const Column& column) {
    return fmt::format("\"{}\": {}", column.name,
                       std::visit([&](auto field) { return json_value(result.*field); }, column.field));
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
