#pragma once

#include <span>
#include <vector>

#include "bench/harness/trial.hpp"

namespace fabmark::bench {

/// What each stream of a trial delivered in the timed batches.
class StreamRates {
 public:
  struct Delivered {
    std::uint64_t bytes = 0;
    Duration time{};
  };

  /// One batch, which the harness counts as `iterations`.
  void add(std::span<const Delivered> streams, std::uint64_t iterations);

  /// Sets `streams` and `min_stream_mb_per_s`, and returns each stream's MB/s. `totals` are those that the
  /// harness gives to Trial::describe: of the whole run, or else of the interval since the last call.
  std::vector<double> describe(const Totals& totals, Result& row) const;

 private:
  std::vector<Delivered> whole_;
  mutable std::vector<Delivered> interval_;
  std::uint64_t iterations_ = 0;
};

}  // namespace fabmark::bench
