#pragma once

#include <chrono>
#include <cstddef>
#include <optional>

#include "results/compare/comparison.hpp"
#include "util/clock.hpp"

namespace fabmark::results {

/// With `pairs` alone, exactly that many are run.
struct PairLimits {
  std::optional<std::size_t> pairs;
  std::optional<Duration> budget;
};

inline constexpr Duration default_budget = std::chrono::minutes(15);

/// The default budget must not end a run of long launches before it could have shown a slowdown.
inline constexpr std::size_t pairs_before_default_budget = 25;

/// Says when a run of pairs is compared, and when it ends. It reads no clock, so a simulation can drive it.
class StoppingRule {
 public:
  /// `earlier_pairs` are those of the runs that this one adds to.
  StoppingRule(const PairLimits& limits, std::size_t earlier_pairs)
      : limits_(limits), earlier_pairs_(earlier_pairs) {}

  /// Counts a pair that ended this long after the run's start. Returns how to compare now, if that is due.
  std::optional<Look> add_pair(Duration elapsed);

  /// Whether the comparison that add_pair asked for ends the run.
  bool ends_with(const Comparison& comparison) const;

  bool is_fixed() const { return limits_.pairs && !limits_.budget; }
  std::size_t pairs() const { return pairs_; }

  /// How many more pairs the limits allow, at the pace so far.
  std::size_t pairs_left() const;
  double seconds_left() const { return seconds_per_pair_ * static_cast<double>(pairs_left()); }

 private:
  PairLimits limits_;
  std::size_t earlier_pairs_;
  std::size_t pairs_ = 0;
  std::size_t next_look_ = 1;
  Duration elapsed_{};
  double seconds_per_pair_ = 0;
};

/// How many rows a run still waits for.
std::size_t undecided_rows(const Comparison& comparison);

}  // namespace fabmark::results
