#pragma once

#include <functional>
#include <vector>

#include "bench/coll/scenario.hpp"
#include "bench/harness/trial.hpp"

namespace fabmark::bench {

/// What the ranks measured of one iteration.
struct IterationTimes {
  Duration slowest;  ///< the longest time of any rank, on its own clock
  Duration skew;     ///< from the first rank's start to the last one's
  Duration span;     ///< from the first rank's start to the last one's end
};

/// The slowest rank's time, if the ranks started together. Otherwise that would be too short, since a rank
/// that starts late finds its data waiting, so it is the span plus the clocks' `jitter`.
Duration iteration_time(const IterationTimes& times, Duration jitter, bool oversubscribed);

/// Times one operation of all ranks.
class CollectiveTrial : public Trial {
 public:
  /// `operation` is what is timed. Unless `has_result`, it leaves nothing in the output to check.
  CollectiveTrial(Scenario& scenario, const BackendPlan& planned, std::function<void()> operation,
                  bool has_result = true);

  std::string qualifier() const override { return fmt::format("on the {} back end", name_of(backend_)); }
  Limits limits() const override { return {.most = most_iterations}; }
  Totals run(const Batch& batch, Histogram& samples) override;
  void describe(const Totals& totals, Result& row) const override;

 private:
  /// A batch is limited because the ranks keep the times of its iterations, to reduce them at its end.
  static constexpr std::size_t most_iterations = 2048;

  void iterate(const Batch& batch, std::uint64_t iteration);
  std::uint64_t count_left_early(const Batch& batch);
  void describe_settings(Result& row) const;

  Scenario& scenario_;
  const Plan& plan_;
  Backend backend_;
  const coll::BackendInstance& instance_;
  std::function<void()> operation_;
  bool has_result_;
  std::vector<std::int64_t> times_;
};

}  // namespace fabmark::bench
