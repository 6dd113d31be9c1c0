#pragma once

#include <chrono>
#include <cstddef>
#include <vector>

#include "coll/request/request.hpp"
#include "compute/cpu/threads.hpp"
#include "topo/topology.hpp"
#include "util/memory.hpp"

// Every choice of the library that only affects speed, with its reason.
namespace fabmark::coll {

enum class NetworkKind { none, shm, sockets, other };

/// The facts on which the choices rest. All ranks have the same.
struct TuningInputs {
  std::size_t input_element_size;
  bool shared_buffers;  ///< all buffers of all ranks come from the communicator
  bool outgrows_cache;  ///< should_stream() holds
  bool on_device;
  NetworkKind network;
  std::size_t rails = 1;
  Choices choices;  ///< those that are fixed or measured
};

struct Tuning {
  Algorithm algorithm;
  Tiling tiling;
  std::size_t depth;    ///< the most tiles under way at once
  bool shared_memory;   ///< the ranks of a node talk through shared memory, not through libfabric
  bool zero_copy;       ///< they use each other's buffers in place, and not bounce buffers in scratch
  bool streaming;       ///< final results are stored past the cache
  bool streams_sent;    ///< so are results that are then sent through libfabric
  bool streams_shared;  ///< and so is what is stored only for a neighbour
  bool pulls;           ///< with zero copy, no rank stores into a neighbour's output
  bool single_copy;  ///< without it, neighbours read a caller's buffers through the kernel and need no bounce
};

Tuning tune(const Problem& problem, const topo::Topology& topology, const PlanOptions& options,
            const TuningInputs& inputs);

Algorithm choose_algorithm(const Problem& problem, const topo::Topology& topology, Backend backend);

/// Whether results are better stored past the cache. With `bounces`, they also pass through scratch.
bool should_stream(const Request& request, const Problem& problem, int ranks, std::size_t cache_bytes,
                   bool bounces);

/// Whether a plan has ways to move its data that are worth timing, given that its ranks share one node.
bool worth_measuring(const Problem& problem);

/// The tiles worth timing beside `usual`, in bytes of the input. None of them changes a bit of the result.
std::vector<std::size_t> other_tiles(const Problem& problem, int ranks, const Tiling& usual,
                                     std::size_t input_element_size);

/// A power of two: the tiles under way at once, if the provider's queues hold the messages of `room` tiles.
std::size_t choose_depth(const Tuning& tuning, std::size_t room);

/// A power of two, and at least `depth`: the slots of scratch that tiles use in turn.
std::size_t choose_slots(std::size_t depth, bool small_slots);

compute::Threads choose_threads(const Problem& problem, Progress progress, compute::Threads threads);

/// How far into its first page a rank's nth buffer starts.
std::size_t stagger_of(std::uint64_t nth, int rank);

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

/// Closer times are a tie, and the call is then better left to MPI.
inline constexpr double least_gain_over_mpi = 1.05;

}  // namespace fabmark::coll
