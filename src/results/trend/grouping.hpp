#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "results/trend/row_model.hpp"

namespace fabmark::results {

/// Transitions of several rows that happened together, and in one direction.
struct TransitionGroup {
  struct Member {
    std::size_t model;
    std::size_t index;  ///< among the model's transitions
  };

  std::vector<Member> members;  ///< the clearest first
  bool is_worse = false;
  Transition place;

  /// The range of launches that may as well be the first at the new level.
  std::size_t earliest = 0;
  std::size_t latest = 0;
};

/// Puts each transition into one group, and moves it to the place that fits the whole group best.
std::vector<TransitionGroup> group_transitions(std::span<RowModel> models,
                                               std::span<const DatedLaunch> launches);

}  // namespace fabmark::results
