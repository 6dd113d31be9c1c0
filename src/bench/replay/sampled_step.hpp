#pragma once

#include <span>

#include "bench/replay/step.hpp"

namespace fabmark::bench {

/// A step in which the computing and the calls of each name are cut to the same share.
struct SampledStep {
  /// As much of `step` as takes about `budget`, if its calls take these times. It is more where less could
  /// not show the overlap, and has every blocking call at least once.
  SampledStep(const WorkloadStep& step, std::span<const double> call_us, Duration budget, int rank);

  double share = 1;
  std::vector<std::uint64_t> repeats;  ///< of each call, in the sample

  /// Of this rank.
  std::vector<WorkloadStep::Turn> turns;
  double final_compute_us = 0;

  /// Async calls that are slower than the computing pile up, by the same amount from each to the next. This
  /// is how many times longer that queue is at the end of the whole step.
  double backlog_scale = 1;

 private:
  void choose_share(const WorkloadStep& step, std::span<const double> call_us, Duration budget);
};

}  // namespace fabmark::bench
