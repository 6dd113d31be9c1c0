#pragma once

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

/// In the order of the CSV header.
std::span<const Column> result_columns();

}  // namespace fabmark::results
