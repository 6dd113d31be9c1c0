#pragma once

#include <vector>

#include "bench/coll/scenario.hpp"

namespace fabmark::bench {

/// How one way to run an allreduce rounds.
struct Rounding {
  double mean_ulp = 0;
  double max_ulp = 0;
  bool same_on_all_ranks = true;
  bool same_when_repeated = true;
  bool same_at_any_length = true;
};

/// Sums values that round, and holds the results against the exact sums and against each other.
///
/// Each rank has one table of random values between 0 and 1. A vector of any length repeats that table, so
/// the same terms come at many indices and in many lengths, and should always give the same bits.
class RoundingProbe {
 public:
  /// The vectors have the scenario's type and kind of buffers.
  explicit RoundingProbe(const Scenario& scenario);

  /// All ranks together. Makes plans for many lengths, with the options that `timed` was asked for. The
  /// errors are known on rank 0 only.
  Rounding examine(const Plan& timed) const;

 private:
  /// An exact sum, as the nearest double and what that leaves.
  struct Sum {
    double high = 0;
    double low = 0;
  };

  class Examination;

  const Scenario& scenario_;
  std::vector<std::byte> own_values_;
  std::vector<Sum> exact_;  // on rank 0
};

}  // namespace fabmark::bench
