#pragma once

#include <cstddef>
#include <set>
#include <vector>

#include "results/compare/rank_statistics.hpp"
#include "results/trend/history.hpp"

namespace fabmark::results {

/// In fewer nights no change could be significant.
inline constexpr std::size_t fewest_nights = 6;

/// Decides whether a row changed at all, and roughly where, if its nights are independent. It works on ranks,
/// so that neither outliers nor the shape of the noise matter.
class ChangeDetector {
 public:
  /// `false_alarms` is the chance of finding anything in a row that never changed.
  explicit ChangeDetector(double false_alarms) : false_alarms_(false_alarms) {}

  /// Splits the nights until no part has a significant change (binary segmentation), and returns the first
  /// launch of each part but the first. A drift comes out as a staircase.
  std::set<std::size_t> cuts(const RowHistory& row);

  /// Whether the row has so many nights that a large step in their middle is significant.
  bool has_enough_nights(const RowHistory& row);

 private:
  /// The nights at which to split those from `begin` to `end`: none, one, or two around a passing change.
  std::vector<std::size_t> split(const RowHistory& row, std::size_t begin, std::size_t end);

  double false_alarms_;
  RankSumTest rank_sum_;
};

}  // namespace fabmark::results
