#pragma once

#include <map>
#include <span>

#include "bench/harness/trial.hpp"

namespace fabmark::bench {

/// Starts and totals flows that run at once: the streams of a pair, the pairs of a job, or the flows of a
/// traffic pattern. This class does it for a single process. CommonStart does it for the ranks of a job,
/// which all make the same calls.
class FlowMeter {
 public:
  virtual ~FlowMeter() = default;

  /// Returns the common start, once it has come.
  virtual Clock::time_point start_together() { return Clock::now(); }

  /// The total of one batch of `flows` flows. `own` holds those that this process timed, by their number.
  /// Counts are added up, `elapsed` runs from the first flow's start to the last one's end, and `iterations`
  /// and `wall` are the largest of any flow.
  Totals total(std::size_t flows, const std::map<std::size_t, Totals>& own);

  /// Adds `own` to `pooled`. Rank 0 gets the samples of all ranks.
  virtual void pool(const Histogram& own, Histogram& pooled) { pooled.merge(own); }

  /// In nanoseconds, on a clock that all processes share.
  virtual std::int64_t common_time(Clock::time_point time) const { return time.time_since_epoch().count(); }

 private:
  virtual void sum_over_ranks(std::span<std::int64_t> /*values*/) {}
  virtual std::int64_t max_over_ranks(std::int64_t value) { return value; }
};

}  // namespace fabmark::bench
