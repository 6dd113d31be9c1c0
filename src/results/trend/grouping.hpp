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
  Transition range;  ///< the earliest and the latest launch at which a step may lie; for a drift, its place
  bool may_be_drift = false;  ///< it is a step, but a slow drift would fit about as well
};

/// Puts each transition into one group, and moves it to the place that fits the whole group best.
std::vector<TransitionGroup> group_transitions(std::span<RowModel> models,
                                               std::span<const DatedLaunch> launches);

}  // namespace fabmark::results
