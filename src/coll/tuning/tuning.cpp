#include "coll/tuning/tuning.hpp"

#include <algorithm>

#include "coll/algorithms/catalog.hpp"
#include "util/units.hpp"

namespace fabmark::coll {
namespace {

constexpr std::size_t usual_lanes = 4;

/// Up to here, staging with one handshake beats direct access with two.
constexpr std::size_t staged_limit = KiB;

// A staged tile has to stay in the second-level cache. The others only have to make a handshake or a system
// call cheap beside the copy.
constexpr std::size_t staged_tile = 256 * KiB;
constexpr std::size_t direct_tile = MiB;
constexpr std::size_t shm_tile = MiB;
constexpr std::size_t network_tile = 512 * KiB;

/// The kernel's TCP costs tens of microseconds a message, and slows down with only a few MiB on the way.
constexpr std::size_t socket_tile = 2 * MiB;

/// A tile of every rank may have to fit in one slot of scratch.
constexpr std::size_t scratch_budget = 8 * MiB;
constexpr std::size_t smallest_tile = 4 * KiB;

std::size_t preferred_tile(const Problem& problem, const Tuning& tuning,
                           const transport::Provider* provider) {
  if (provider == nullptr) return tuning.direct ? direct_tile : staged_tile;
  if (provider->is_shared_memory()) return tuning.streaming ? 2 * shm_tile : shm_tile;
  // A broadcast's tile crosses one link after another, and each waits for the whole of it.
  const bool relayed = problem.collective == Collective::broadcast;
  return provider->uses_kernel_sockets() && !relayed ? socket_tile : network_tile;
}

/// Ranks that share a GPU take turns on it, and each tile costs a turn. So tiles are long, and a block has
/// many only where copies can overlap the network.
std::size_t device_tile_bytes(const Problem& problem, const topo::Topology& topology, bool networked) {
  const std::size_t block = problem.count * problem.element_size;
  const std::size_t wanted = networked ? std::clamp(block / 16, MiB, 4 * MiB) : 64 * MiB;
  const std::size_t budget = networked ? 32 * MiB : 256 * MiB;
  return round_up(std::min(wanted, budget / static_cast<std::size_t>(topology.ranks())), smallest_tile);
}

std::size_t automatic_tile_bytes(const Problem& problem, const topo::Topology& topology, const Tuning& tuning,
                                 const TuningInputs& found) {
  if (found.on_device)
    return device_tile_bytes(problem, topology, found.provider != nullptr && topology.ranks() > 1);
  const std::size_t bytes = preferred_tile(problem, tuning, found.provider);
  const auto ranks = static_cast<std::size_t>(topology.ranks());
  if (problem.collective == Collective::broadcast) return bytes;
  if (problem.collective == Collective::allreduce) {
    // Its tile is cut into a slice for each rank.
    const bool sliced =
        tuning.algorithm != Algorithm::recursive_doubling && tuning.algorithm != Algorithm::knomial;
    return sliced ? std::min(bytes * ranks, scratch_budget) : bytes;
  }
  return std::clamp(scratch_budget / ranks / smallest_tile * smallest_tile, smallest_tile, bytes);
}

}  // namespace

Tuning tune(const Problem& problem, const topo::Topology& topology, const PlanOptions& options,
            const TuningInputs& found) {
  const std::size_t bytes = problem.count * problem.element_size;
  const bool through_memory = options.backend == Backend::hybrid;
  // The shm provider locks a rank's queue for the whole of a copy, so a second tile only stalls the first.
  const bool on_shm = found.provider != nullptr && found.provider->is_shared_memory();
  Tuning tuning{
      .algorithm = options.algorithm == Algorithm::automatic
                       ? choose_algorithm(problem, topology, options.backend)
                       : options.algorithm,
      .lanes = on_shm && !found.on_device ? 1 : usual_lanes,
      .through_memory = through_memory,
      .direct = through_memory && (found.on_device || (found.shared_buffers && bytes > staged_limit)),
      .streaming = found.outgrows_cache,
      .streams_sent = found.outgrows_cache && on_shm};
  const std::size_t length =
      options.tile_bytes != 0 ? options.tile_bytes / found.input_element_size
                              : automatic_tile_bytes(problem, topology, tuning, found) / problem.element_size;
  tuning.tile_length = std::max<std::size_t>(std::min(length, problem.count), 1);
  return tuning;
}

}  // namespace fabmark::coll
