#pragma once

#include <array>
#include <compare>
#include <set>
#include <span>
#include <string>

#include "results/schema/result.hpp"
#include "util/names.hpp"

namespace fabmark::results {

/// The columns that, with the size and the step, say what a row measured.
enum class KeyColumn {
  benchmark,
  variant,
  dtype,
  ranks,
  provider,
  backend,
  algorithm,
  settings,
  domain,
  streams,
  groups
};

constexpr auto names_of(KeyColumn) {
  return std::array{"benchmark", "variant",  "dtype",  "ranks",   "provider", "backend",
                    "algorithm", "settings", "domain", "streams", "groups"};
}

using KeyColumns = std::set<KeyColumn>;

/// Rows with the same key are launches of the same measurement.
struct RowKey {
  std::array<std::string, names_of(KeyColumn{}).size()> columns;
  Result::Whole bytes;
  Result::Whole step;

  static RowKey of(const Result& row);

  const std::string& operator[](KeyColumn column) const { return columns[static_cast<std::size_t>(column)]; }
  std::strong_ordering operator<=>(const RowKey&) const = default;

  RowKey without(const KeyColumns& dropped) const;
  RowKey without_size() const { return {columns}; }
};

/// The columns in which all of these keys agree.
KeyColumns shared_columns(std::span<const RowKey* const> keys);

KeyColumns all_columns_but(const KeyColumns& columns);

/// A row's name, such as "allreduce sum fp32 4 ranks shm hybrid 64k", without the columns in `hidden`.
std::string describe(const RowKey& key, const KeyColumns& hidden = {});

}  // namespace fabmark::results
