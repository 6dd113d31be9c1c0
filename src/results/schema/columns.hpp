#pragma once

#include <cstddef>
#include <span>
#include <string_view>
#include <variant>

#include "results/schema/result.hpp"

namespace fabmark::results {

/// A field of Result under its name in CSV and JSON.
struct Column {
  std::string_view name;
  std::variant<std::string Result::*, Result::Whole Result::*, Result::Real Result::*> field;
};

/// In the order of the CSV header. A new schema only adds columns at the end.
std::span<const Column> result_columns();

/// How many of them a file of schema 1 has.
inline constexpr std::size_t schema1_columns = 52;

}  // namespace fabmark::results
