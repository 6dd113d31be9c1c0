#pragma once

#include <chrono>
#include <cstddef>

#include "coll/request/request.hpp"
#include "compute/cpu/threads.hpp"
#include "topo/topology.hpp"
#include "util/memory.hpp"
#include "util/units.hpp"

// The library's rules of thumb, each with its reason. They are functions of facts that all ranks share.
namespace fabmark::coll {

enum class NetworkKind { none, shm, sockets, other };

/// The paths that a plan's data takes, on which its tiles and their number under way depend.
struct DataPaths {
  NetworkKind network;
  std::size_t rails;
  bool on_device;
  bool zero_copy;
  bool outgrows_cache;
};

Algorithm choose_algorithm(const Problem& problem, const topo::Topology& topology, Backend backend);

/// Whether results are better stored past the cache. With `bounces`, they also pass through scratch.
bool should_stream(const ValidRequest& request, int ranks, std::size_t cache_bytes, bool bounces);

Tiling choose_tiling(const Problem& problem, const topo::Topology& topology, Algorithm algorithm,
                     const DataPaths& paths);

/// Shorter tiles of about one length if these need more than the limit of `scratch_bytes`, or else the same.
Tiling shorten_tiles(const Problem& problem, const Tiling& tiling, std::size_t rails,
                     std::size_t scratch_bytes);

Direction choose_direction(const Problem& problem, const topo::Topology& topology);

/// The number of tiles under way at once: a power of two, and at most `room` unless that is 0.
std::size_t choose_depth(const Problem& problem, const Tiling& tiling, const DataPaths& paths,
                         std::size_t room);

/// The number of scratch slots that tiles use in turn: a power of two, and at least `depth`.
std::size_t choose_slots(std::size_t depth, bool small_slots);

compute::Threads choose_threads(const Problem& problem, Progress progress, compute::Threads threads);

/// How far into its first page a rank's nth buffer starts.
std::size_t stagger_of(std::uint64_t nth, int rank);

/// The most scratch that a rank takes for a plan on each rail, unless the tile was given or is the smallest.
inline constexpr std::size_t scratch_limit = 4 * MiB;
inline constexpr std::size_t smallest_tile = 4 * KiB;

/// Up to this size, a bounce buffer with one handshake beats zero copy with two.
inline constexpr std::size_t bounce_limit = KiB;

/// The control blocks of destroyed plans that a process keeps for later ones, which then need no system call.
inline constexpr std::size_t most_spare_blocks = 256;
inline constexpr std::size_t most_spare_bytes = std::size_t{64} << 20;

/// Up to this size, a slot of scratch is cheap to have many of, and worth prefetching.
inline constexpr std::size_t small_slot_limit = page_size + 2 * cache_line;

/// A smaller slice of an allreduce is not worth a message of its own.
inline constexpr std::size_t smallest_slice_bytes = 4 * KiB;

/// The k-nomial trees have half the levels of a binomial tree, for three sends at each.
inline constexpr int tree_radix = 4;

/// An idle progress thread polls this long before it sleeps, since the next command or message is often
/// close. It gives up sooner where it takes that time from the caller.
constexpr std::chrono::microseconds progress_spin(bool own_core) {
  return std::chrono::microseconds(own_core ? 1000 : 50);
}

/// Within a run the progress thread sleeps only this long, because nothing wakes it when a message arrives.
inline constexpr std::chrono::microseconds progress_nap{100};

}  // namespace fabmark::coll
