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

/// Matches rows by the rule in row_key.hpp. A column that one side never fills counts as `ignored`. The rows
/// of --interval are left out.
std::vector<Match> match_rows(const ResultSet& base, const ResultSet& candidate, KeyColumns ignored);

/// The words of `text` that `other` lacks, or "none".
std::string words_missing_from(std::string_view text, std::string_view other);

}  // namespace fabmark::results
