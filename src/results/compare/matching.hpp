#pragma once

#include <string>
#include <vector>

#include "results/compare/result_set.hpp"

namespace fabmark::results {

/// A row of BASE and its counterpart in NEW. One of them is null if there is none.
struct Match {
  const ResultSet::Entry* base = nullptr;
  const ResultSet::Entry* candidate = nullptr;
  std::string note;  ///< how the two differ, or what comes closest to one that is missing

  bool has_both() const { return base != nullptr && candidate != nullptr; }
  const ResultSet::Entry& either() const { return candidate != nullptr ? *candidate : *base; }
};

/// Matches equal keys first. The remaining rows are matched, if that is unambiguous, without their settings,
/// the `ignored` columns and any column that one side never fills, and without the domain if
/// each side has the row on just one. The rows of --interval are left out.
std::vector<Match> match_rows(const ResultSet& base, const ResultSet& candidate, KeyColumns ignored);

/// The words of `text` that `other` lacks, or "none".
std::string words_missing_from(std::string_view text, std::string_view other);

}  // namespace fabmark::results
