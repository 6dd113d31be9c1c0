#pragma once

#include "bench/harness/trial.hpp"
#include "coll/runtime/context.hpp"
#include "util/clock.hpp"

namespace fabmark::bench {

/// Starts all ranks at the same moment. A barrier lets its ranks go one after another, in a pattern that
/// favours some algorithms; so the ranks agree on a time just beyond the barrier, and each watches its clock
/// for it.
class CommonStart {
 public:
  explicit CommonStart(coll::Context& context) : context_(context) {}

  /// All ranks together, again every so often, as the clocks of different machines drift apart.
  void synchronise();

  /// All ranks together. Returns the time at which this one starts.
  Clock::time_point wait();

  /// The moment, on this rank's clock, that the last wait() was for. No rank started before it.
  Clock::time_point agreed_start() const { return agreed_start_; }

  /// All ranks together add their samples to those of rank 0, with their times on its clock.
  void gather(Histogram& samples) const;

  /// In nanoseconds on rank 0's clock, give or take uncertainty().
  std::int64_t common_time(Clock::time_point time) const {
    return (time.time_since_epoch() + offset_).count();
  }
  Duration uncertainty() const { return uncertainty_; }

 private:
  void receive_offset_from(int rank);
  void send_offset_to(int rank);

  coll::Context& context_;
  Duration offset_{};
  Duration uncertainty_{};
  Duration margin_{};
  Clock::time_point agreed_start_;
};

}  // namespace fabmark::bench
