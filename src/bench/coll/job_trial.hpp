#pragma once

#include <vector>

#include "bench/harness/trial.hpp"
#include "bench/launch/common_start.hpp"
#include "bench/launch/job.hpp"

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

/// Times an operation that all ranks of the job start together.
class JobTrial : public Trial {
 public:
  Limits limits() const final { return {.most = most_iterations}; }
  Totals run(const Batch& batch, Histogram& samples) final;
  void describe(const Totals& totals, Result& row) const override;

 protected:
  struct Interval {
    Clock::time_point start;
    Clock::time_point end;
  };

  /// `payload` is the bytes that one operation counts as.
  JobTrial(Job& job, CommonStart& common_start, std::uint64_t payload);

  /// The barriers that a rank of this group left before the group's last had come. Its first rank counts
  /// them.
  std::uint64_t count_left_early(const Batch& batch, bootstrap::MpiBootstrap& group);

 private:
  /// A batch is limited because the ranks keep the times of its iterations, to reduce them at its end.
  static constexpr std::size_t most_iterations = 2048;

  /// Outside the clock, before each iteration.
  virtual void prepare(const Batch& batch) = 0;

  /// One iteration, for which the other ranks start at `start`.
  virtual Interval iterate(const Batch& batch, Clock::time_point start) = 0;

  /// If the batch is verified, after each iteration and after the last.
  virtual std::uint64_t count_wrong(const Batch& batch) = 0;
  virtual std::uint64_t count_wrong_in_batch(const Batch& /*batch*/) { return 0; }

  /// What this rank has sent to other nodes so far, if that is counted.
  virtual std::optional<std::uint64_t> network_bytes() const { return std::nullopt; }

  void record(std::uint64_t iteration, Interval interval);

  Job& job_;
  CommonStart& common_start_;
  std::uint64_t payload_;
  std::vector<std::int64_t> times_;
};

}  // namespace fabmark::bench
