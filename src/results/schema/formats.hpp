#pragma once

#include <string>
#include <string_view>

#include "results/schema/result.hpp"

// A Result as text for machines. Each line comes with its line ending.
namespace fabmark::results {

std::string csv_header();
std::string csv_row(const Result& result);

/// A spreadsheet would run a cell that starts with one of these as a formula, or drop the apostrophe. Such
/// text is written with an apostrophe in front, which a reader takes off again.
inline constexpr std::string_view csv_guarded_starts = "=+-@\t\r'";

/// One JSON object with the CSV's columns as keys, and null where a cell is empty. No line ending.
std::string json_row(const Result& result);

/// fabtests' YAML, as its -m prints it.
std::string yaml_header(const Launch& launch);
std::string yaml_row(const Result& result);

/// `text` as a JSON string, in which bytes that are not UTF-8 are replaced.
std::string json_string(std::string_view text);

}  // namespace fabmark::results
