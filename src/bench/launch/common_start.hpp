#pragma once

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
};

}  // namespace fabmark::bench
