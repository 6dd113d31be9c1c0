#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>

#include "util/units.hpp"

// When libfabmark-mpi.so sets something up, and how much it keeps.
namespace fabmark::pmpi {

/// From this length of a block on, one reduction saves about the time that its plan takes to make.
inline constexpr std::size_t repays_a_plan = 16 * KiB;

/// The same for a team, where that lasts only as long as its communicator.
inline constexpr std::size_t repays_a_team = MiB;

/// Calls that are left to the clock get a team after so many on their communicator.
constexpr std::uint64_t calls_before_a_team(bool is_shared) { return is_shared ? 32 : 1024; }

/// Streaming stores gain little or nothing for a shorter block.
inline constexpr std::size_t repays_streaming = 32 * KiB;

/// A shorter allreduce is padded to a power of two, until it has come often enough for a plan of its own.
inline constexpr std::size_t pads_below = 64 * KiB;
inline constexpr std::uint64_t calls_before_an_exact_plan = 64;

/// New scratch can take several times as long to get as a call to run. So the first calls of a length on one
/// node have short tiles, which fit in the scratch that MPI_Init has prepared.
inline constexpr std::uint64_t calls_with_short_tiles = 8;
constexpr std::size_t short_tile(std::size_t blocks) {
  return std::clamp(128 * KiB / blocks, 4 * KiB, 64 * KiB);
}

/// The first trial of a call starts after so many. A vote must cost little beside them.
constexpr std::uint64_t calls_before_a_trial(std::size_t bytes) { return bytes < 4 * KiB ? 256 : 8; }
inline constexpr std::uint64_t most_calls_between_trials = 4096;

/// A call is tried once the program has spent this long in it, which is ten times what its set-up takes.
inline constexpr std::chrono::microseconds time_before_a_plan{100};
inline constexpr std::chrono::seconds time_before_a_network{5};

/// Closer times are a tie, and the call is then better left to MPI.
inline constexpr int least_gain_percent = 5;

/// Every so many broadcasts, their root decides whether the next ones are long enough to announce.
inline constexpr std::uint64_t broadcasts_between_reviews = 32;
constexpr std::size_t repays_an_announcement(bool one_node) { return one_node ? 16 * KiB : MiB; }

/// Each team remembers this many different calls, in sets that each drop their least recently used.
inline constexpr std::size_t remembered_sets = 16;
inline constexpr std::size_t calls_in_a_set = 4;

/// Of a process. Both last until MPI_Finalize.
inline constexpr std::size_t most_shared_teams = 32;
inline constexpr std::size_t most_networks = 32;

/// A larger copy of a caller's buffer is freed after its call.
inline constexpr std::size_t most_kept_copy = 4 * MiB;

}  // namespace fabmark::pmpi
