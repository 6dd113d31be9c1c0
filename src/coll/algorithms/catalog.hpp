#pragma once

#include <vector>

#include "coll/algorithms/steps.hpp"
#include "coll/algorithms/task.hpp"

namespace fabmark::coll {

/// With `uneven`, only those that take blocks of uneven lengths.
std::vector<Algorithm> algorithms_of(Collective collective, bool uneven = false);

/// Throws a UsageError that lists the collective's algorithms if this is not one of them.
void require_algorithm(Collective collective, Algorithm algorithm, bool uneven = false);

/// The task must outlive its steps.
Steps steps_of(Task& task, Algorithm algorithm);

/// Algorithms stay simple by yielding empty slices and copies onto themselves. Their users skip those.
inline bool does_nothing(const Step& step, const Problem& problem) {
  if (step.length == 0) return problem.collective != Collective::barrier;
  if (step.kind == Step::Kind::divide) return !problem.averages;
  return step.kind == Step::Kind::compute && step.right.area == Area::none && step.target == step.left;
}

}  // namespace fabmark::coll
