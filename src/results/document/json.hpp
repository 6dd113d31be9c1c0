#pragma once

#include <nlohmann/json.hpp>

#include <optional>
#include <string>

#include "results/document/document.hpp"
#include "results/schema/row_key.hpp"

// Pieces of a VerdictDocument's `data`. For a whole Result, parse its json_row (results/schema/formats.hpp).
namespace fabmark::results {

/// Rounded to so many significant digits, and without ".0" if whole. Null if absent or not finite.
JsonData json_figure(std::optional<double> value, int digits = 6);

template <class Value>
JsonData or_null(const std::optional<Value>& value) {
  return value ? JsonData(*value) : JsonData();
}

inline JsonData or_null(const std::string& text) { return text.empty() ? JsonData() : JsonData(text); }

/// Adds the key's columns to `object`, then "bytes" and "step".
void add_key(JsonData& object, const RowKey& key);

}  // namespace fabmark::results
