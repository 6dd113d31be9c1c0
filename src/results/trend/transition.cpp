#include "results/trend/transition.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace fabmark::results {
namespace {

/// A drift can imitate a step, so it must score this much more for each end that is not an end of the points.
constexpr double penalty_per_end = 4;

/// Both searches try a coarse grid and then the surroundings of its best point.
class TransitionSearch {
 public:
  struct Candidate {
    std::ptrdiff_t first = 1;
    std::ptrdiff_t last = 1;
    double score = -std::numeric_limits<double>::infinity();
  };

  TransitionSearch(std::span<const RowHistory::Point> points, const TransitionScore& score)
      : points_(points), score_(score), end_(std::ssize(points) - 1) {}

  Candidate best_step() const {
    Candidate best;
    const auto stride = static_cast<std::ptrdiff_t>(std::sqrt(end_));
    for (std::ptrdiff_t i = 1; i <= end_; i += stride) keep_better(best, i, i);
    const std::ptrdiff_t centre = best.first;
    for (std::ptrdiff_t i = centre - stride; i <= centre + stride; ++i) keep_better(best, i, i);
    return best;
  }

  Candidate best_drift(std::ptrdiff_t shortest) const {
    Candidate best;
    const auto try_drift = [&](std::ptrdiff_t first, std::ptrdiff_t last) {
      if (last - first >= shortest) keep_better(best, first, last);
    };
    std::ptrdiff_t stride = end_ / 8 + 1;
    for (std::ptrdiff_t first = 1; first < end_; first += stride) {
      for (std::ptrdiff_t last = end_; last > first; last -= stride) try_drift(first, last);
    }
    for (stride = (stride + 1) / 2; stride > 0;) {
      const Candidate centre = best;
      for (const std::ptrdiff_t move : {-stride, stride}) {
        try_drift(centre.first + move, centre.last);
        try_drift(centre.first, centre.last + move);
      }
      if (best.score <= centre.score) stride /= 2;
    }
    return best;
  }

  Transition transition(const Candidate& candidate) const {
    return {points_.begin()[candidate.first].launch, points_.begin()[candidate.last].launch};
  }

 private:
  void keep_better(Candidate& best, std::ptrdiff_t first, std::ptrdiff_t last) const {
    if (first < 1 || last > end_) return;
    Candidate candidate{first, last};
    const int inner_ends = first == last ? 0 : (first > 1 ? 1 : 0) + (last < end_ ? 1 : 0);
    candidate.score = score_(transition(candidate)) - penalty_per_end * inner_ends;
    if (candidate.score > best.score) best = candidate;
  }

  std::span<const RowHistory::Point> points_;
  const TransitionScore& score_;
  std::ptrdiff_t end_;  ///< the last point
};

}  // namespace

Transition best_transition(std::span<const RowHistory::Point> points, std::size_t shortest_drift,
                           const TransitionScore& score) {
  const TransitionSearch search(points, score);
  const auto step = search.best_step();
  const auto drift = search.best_drift(static_cast<std::ptrdiff_t>(shortest_drift));
  return search.transition(drift.score > step.score ? drift : step);
}

}  // namespace fabmark::results
