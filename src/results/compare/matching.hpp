#pragma once

#include <string>
#include <vector>

#include "results/compare/result_set.hpp"

namespace fabmark::results {

/// A point of BASE and its counterpart in NEW. One of them is null if there is none.
struct Match {
  const ResultSet::Entry* base = nullptr;
  const ResultSet::Entry* candidate = nullptr;
  std::string note;  ///< how the two differ, or what comes closest to one that is missing
};

/// Matches equal keys first. What is left is matched, where only one way fits, in spite of its settings, of
/// the `ignored` traits, and of any trait that one side never gives. Interval rows are left out.
std::vector<Match> match_points(const ResultSet& base, const ResultSet& candidate, Traits ignored);

}  // namespace fabmark::results
