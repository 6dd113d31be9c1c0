#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "bench/coll/scenario.hpp"
#include "bench/tune/findings.hpp"

namespace fabmark::bench {

/// A smaller gain cannot be told from noise.
inline constexpr double clear_gain = 1.05;

/// Times ways to run a collective against each other. All ranks make each call together and get the same
/// answer, since a trial's times are those of its slowest rank.
class Comparer {
 public:
  /// Adds a trial for each way. The first is the one to beat.
  using AddTrials = std::function<void(Scenario&, Point&)>;

  explicit Comparer(Job& job) : job_(job), common_start_(job.context()) {}

  int ranks() const { return job_.group().communicator.size(); }

  /// For each trial, the first one's median time over its own, or 0 if its result was wrong. Each call has
  /// new buffers, and reports its rows.
  std::vector<double> gains(const CollectiveOptions& options, Size size, const AddTrials& add_trials);

  /// The least gain of the second of two trials in three longer measurements, if it is clear in each. The
  /// best of many trials may only have been lucky.
  std::optional<double> confirmed_gain(const CollectiveOptions& options, Size size,
                                       const AddTrials& add_trials);

  /// Whether the second of two trials is at least as fast as the first, in a longer measurement.
  bool holds(const CollectiveOptions& options, Size size, const AddTrials& add_trials);

  /// The class's range, but only up to its size on a side at whose end the second trial does not hold. Times
  /// jump where a protocol changes or a cache is full.
  coll::SizeRange holding_range(const CollectiveOptions& options, const SizeClass& sizes,
                                const AddTrials& add_trials);

 private:
  Job& job_;
  CommonStart common_start_;
  bool has_begun_ = false;
};

/// For a measurement that decides what is written down.
CollectiveOptions with_more_time(CollectiveOptions options);

/// The index of the highest gain if that is clear, or else 0.
std::size_t clear_winner(const std::vector<double>& gains);

}  // namespace fabmark::bench
