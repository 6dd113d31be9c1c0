#pragma once

#include "bench/harness/flow_meter.hpp"
#include "coll/runtime/context.hpp"
#include "util/clock.hpp"
#include "util/host.hpp"

namespace fabmark::bench {

/// Starts all ranks at the same moment. A barrier lets its ranks go one after another, in a pattern that
/// favours some algorithms; so the ranks agree on a time just beyond the barrier, and each watches its clock
/// for it.
class CommonStart final : public FlowMeter {
 public:
  explicit CommonStart(coll::Context& context) : context_(context) {}

  /// All ranks together, again every so often, as the clocks of different machines drift apart.
  void synchronise();

  /// All ranks together. Returns the time at which this one starts.
  Clock::time_point wait();

  /// Does both, and returns the agreed moment on this rank's clock. No rank has started before it.
  Clock::time_point start_together() override {
    synchronise();
    wait();
    return agreed_start_;
  }

  /// Puts the samples' times on rank 0's clock.
  void pool(const Histogram& own, Histogram& pooled) override;

  /// In nanoseconds on rank 0's clock, give or take uncertainty().
  std::int64_t common_time(Clock::time_point time) const override {
    return (time.time_since_epoch() + clock_.offset).count();
  }

  /// The most by which any rank's common time can be off: half a round trip for each doubling of the ranks.
  Duration uncertainty() const { return clock_.uncertainty; }

  /// By how much it may be off even if messages take equally long each way, as their times varied by this
  /// much.
  Duration jitter() const { return clock_.jitter; }

 private:
  struct ClockEstimate {
    std::uint64_t id;   ///< from clock_id()
    Duration offset{};  ///< from this clock to rank 0's
    Duration uncertainty{};
    Duration jitter{};
  };

  void sum_over_ranks(std::span<std::int64_t> values) override {
    context_.bootstrap().reduce(values, MPI_SUM);
  }
  std::int64_t max_over_ranks(std::int64_t value) override {
    return context_.bootstrap().reduce(value, MPI_MAX);
  }
  void learn_time_from(int rank);
  void tell_time_to(int rank);

  coll::Context& context_;
  ClockEstimate clock_{clock_id()};
  Duration margin_{};  // from the last rank's arrival to the start
  Clock::time_point agreed_start_;
};

}  // namespace fabmark::bench
