#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <vector>

#include "results/schema/histogram.hpp"
#include "results/schema/result.hpp"
#include "util/clock.hpp"

namespace fabmark::bench {

using results::Histogram;
using results::Result;
using results::Sample;

enum class Phase { warm_up, timing, checking };

/// A run of iterations that starts and ends with nothing in flight.
struct Batch {
  Phase phase;
  std::uint64_t iterations;
  bool verify;
};

/// What one of several flows delivered. Its times run from the start of the first flow.
struct FlowShare {
  std::uint64_t iterations = 0;
  std::uint64_t bytes = 0;
  Duration start{};
  Duration end{};
};

/// The counts and times of one or more batches. Ranks that run the harness together must all report the same
/// `wall`, since the size of the next batch follows from it.
struct Totals {
  std::uint64_t iterations = 0;
  std::uint64_t transfers = 0;  ///< delivered operations, over which the mean is taken
  std::uint64_t bytes = 0;      ///< delivered payload
  std::uint64_t wrong = 0;
  std::uint64_t lost = 0;
  std::uint64_t duplicates = 0;
  std::uint64_t early_markers = 0;
  std::uint64_t network_bytes = 0;  ///< that crossed between nodes
  Duration skew{};                  ///< from the first rank's start to the last one's, summed
  Duration elapsed{};               ///< timed
  Duration wall{};                  ///< `elapsed` plus the preparation and checks around it
  Duration cpu{};                   ///< of all threads of this process in `elapsed`; the harness sets it

  /// The times of all transfers added up, where that is not `elapsed`: streams overlap, and --rate leaves
  /// gaps.
  Duration transfer_time{};

  /// The start and the end of a single flow's batch, for FlowMeter. They are not summed.
  Clock::time_point began;
  Clock::time_point ended;

  std::vector<std::uint64_t> times_slowest;  ///< by rank: in how many iterations it was the slowest
  std::vector<FlowShare> flows;              ///< empty unless this is the total of several flows

  Totals& operator+=(const Totals& more);
};

/// One thing to measure at one size. It knows how to run and check; the harness decides how often.
class Trial {
 public:
  /// Limits on the batch sizes that the harness chooses. The totals of -I and -w are still met exactly.
  struct Limits {
    std::uint64_t unit = 1;  ///< batches are multiples of this, such as a window
    std::uint64_t most = std::numeric_limits<std::uint64_t>::max();
    std::uint64_t flows = 1;  ///< how many streams or ranks each add their samples of an iteration
  };

  virtual ~Trial() = default;

  virtual Limits limits() const { return {}; }

  /// What tells this trial from others of the same size, for messages: "on the mpi back end".
  virtual std::string qualifier() const { return ""; }

  /// Runs the batch and adds a sample for each iteration, or each window, to `samples`.
  virtual Totals run(const Batch& batch, Histogram& samples) = 0;

  /// Adds what was measured to `row`, which already holds the figures of `totals`.
  virtual void describe(const Totals& totals, Result& row) const = 0;
};

}  // namespace fabmark::bench
