#pragma once

#include <array>
#include <compare>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "results/schema/result.hpp"
#include "util/names.hpp"

// The one rule for "the same row", which the readers, the gate, the report, fabmark-accept and fabmark-trend
// all follow:
//
// 1. Rows with equal RowKeys are the same row. Nothing else is ever pooled with it, except a row that did not
//    record its domain, if there is just one domain that it can have run on.
// 2. A row without an equal on the other side, or in later launches, is compared with the one row that is
//    most like it, by `loosenings`. If there are two such rows, it is compared with neither.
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

/// The columns that a program fills in for itself, so that they can change although its command did not.
inline const KeyColumns chosen_columns{KeyColumn::provider, KeyColumn::algorithm, KeyColumn::settings,
                                       KeyColumn::domain};

/// How alike two rows with different keys are.
enum class Likeness {
  same,         ///< the card has another name, or the settings differ: still the same measurement
  replacement,  ///< the program chose another algorithm or provider: the gate asks for --ignore, a trend goes
                ///< on
};

/// The sets of columns to leave out of two keys, to be tried in this order. Each includes the `ignored` ones.
std::vector<KeyColumns> loosenings(Likeness likeness, const KeyColumns& ignored);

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
