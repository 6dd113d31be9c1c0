#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <span>

#include "results/trend/history.hpp"

namespace fabmark::results {

/// A step or a straight drift from one level to the next. Launches are indices into History::launches.
struct Transition {
  std::size_t first;  ///< the first launch that has left the old level
  std::size_t last;   ///< the first launch at the new level

  bool is_step() const { return first == last; }

  /// How much of the way this launch has gone, from 0 to 1.
  double share_at(std::size_t launch) const {
    return static_cast<double>(std::clamp(launch + 1, first, last + 1) - first) /
           static_cast<double>(last - first + 1);
  }
};

/// How well a transition fits, as twice its log-likelihood plus any constant.
using TransitionScore = std::function<double(Transition)>;

/// The step or drift with the best score, among those that leave the first of `points` at the old level and
/// the last at the new one. A drift spans at least `shortest_drift` points.
Transition best_transition(std::span<const RowHistory::Point> points, std::size_t shortest_drift,
                           const TransitionScore& score);

}  // namespace fabmark::results
