#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <variant>

#include "results/schema/result.hpp"

namespace fabmark::results {

/// A field that holds a keyword, or a set of them, which a cell has with blanks between.
struct KeywordField {
  std::string (*text)(const Result& row);
  void (*store)(Result& row, std::string_view text);
};

/// A field of Result under its name in CSV and JSON.
struct Column {
  std::string_view name;
  std::variant<std::string Result::*, Result::Whole Result::*, Result::Real Result::*, KeywordField> field;

  bool holds_text() const;

  /// The cell of a column that holds text.
  std::string text_in(const Result& row) const;

  /// Unknown keywords are passed over: a CSV from elsewhere may have a `status` column of its own.
  void store_text(Result& row, std::string_view text) const;
};

/// In the order of the CSV header. A new schema only adds columns at the end.
std::span<const Column> result_columns();

/// How many of them a file of schema 1 has.
inline constexpr std::size_t schema1_columns = 52;

}  // namespace fabmark::results
