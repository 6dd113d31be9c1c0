#pragma once

#include <cstddef>
#include <cstdint>

#include "util/units.hpp"

// When libfabmark-mpi.so sets something up, and how much it keeps.
namespace fabmark::pmpi {

/// What a call may save, in units of the few tenths of a microsecond that a small one does.
constexpr std::uint64_t saving_of(std::size_t bytes) { return 1 + bytes / (4 * KiB); }

/// Calls, and what they could have saved.
struct Usage {
  std::uint64_t calls = 0;
  std::uint64_t savings = 0;

  void operator+=(const Usage& more) { calls += more.calls, savings += more.savings; }
  bool reaches(const Usage& threshold) const {
    return calls >= threshold.calls && savings >= threshold.savings;
  }
};

/// A plan takes some ten microseconds, and a size that comes once needs none.
inline constexpr Usage repays_a_plan{2, 16};

/// Setting a communicator up takes about a millisecond, and its first plan is timed in some dozens of runs.
/// MPI_COMM_WORLD does not wait for this, since the job pays for it only once.
inline constexpr Usage repays_a_communicator{64, 1024};

/// Closer times are a tie, and the call is then better left to MPI.
inline constexpr double least_gain_over_mpi = 1.05;

/// The ranks compare their kinds of memory again after this much, which keeps that message near 1% of the
/// time.
inline constexpr std::uint64_t savings_between_votes = 512;

/// Each communicator remembers this many different calls, in sets that each drop their least recently used.
inline constexpr std::size_t remembered_sets = 16;
inline constexpr std::size_t calls_in_a_set = 4;

/// Of all plans of a communicator, on each rank.
inline constexpr std::size_t most_plan_scratch = 256 * MiB;

/// Each communicator that is set up takes one of MPI's and, between nodes, an endpoint.
inline constexpr std::size_t most_communicators = 32;

/// A larger copy of a caller's buffer is freed after its call.
inline constexpr std::size_t most_kept_copy = 4 * MiB;

/// Each shared allocation is a mapping of its own, of which Linux allows 65,530.
inline constexpr std::size_t most_shared_allocations = 4096;

}  // namespace fabmark::pmpi
