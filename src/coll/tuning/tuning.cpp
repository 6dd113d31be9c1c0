#include "coll/tuning/tuning.hpp"

#include <algorithm>
#include <bit>

#include "coll/tuning/between_nodes.hpp"

namespace fabmark::coll {
namespace {

/// Enough for one tile to be computed while others are sent and received.
constexpr std::size_t usual_depth = 4;

// A bounced tile has to stay in the second-level cache. The others only have to make a handshake or a system
// call cheap beside the copy.
constexpr std::size_t bounce_tile = 256 * KiB;
constexpr std::size_t zero_copy_tile = MiB;
constexpr std::size_t shm_tile = MiB;

/// A tile of every rank may have to fit in one slot of scratch.
constexpr std::size_t scratch_budget = 8 * MiB;
constexpr std::size_t smallest_tile = 4 * KiB;

/// A card of 100 Gbit/s carries this in about the time that one more message costs.
constexpr std::size_t smallest_rail_share = 32 * KiB;

std::size_t preferred_tile(const Problem& problem, const topo::Topology& topology, const Tuning& tuning,
                           const TuningInputs& inputs) {
  const NetworkKind network = inputs.network;
  if (network == NetworkKind::none) return tuning.zero_copy ? zero_copy_tile : bounce_tile;
  if (network == NetworkKind::shm) return inputs.outgrows_cache ? 2 * shm_tile : shm_tile;
  return tile_between_nodes(problem, topology, tuning.algorithm, network);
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
                                 const TuningInputs& inputs) {
  if (inputs.on_device)
    return device_tile_bytes(problem, topology, inputs.network != NetworkKind::none && topology.ranks() > 1);
  const std::size_t bytes = preferred_tile(problem, topology, tuning, inputs);
  const auto ranks = static_cast<std::size_t>(topology.ranks());
  if (problem.collective == Collective::broadcast) return bytes;
  // This tile is cut into a slice for each rank.
  const std::size_t sliced = std::min(bytes * ranks, scratch_budget);
  const Algorithm algorithm = tuning.algorithm;
  if (problem.collective == Collective::allreduce)
    return algorithm == Algorithm::recursive_doubling || algorithm == Algorithm::knomial ? bytes : sliced;
  if (problem.collective == Collective::reduce && algorithm != Algorithm::mesh)
    return algorithm == Algorithm::rabenseifner ? sliced : bytes;
  return std::clamp(scratch_budget / ranks / smallest_tile * smallest_tile, smallest_tile, bytes);
}

/// Tiles take the rails in turn, so each rail gets as many, and all of about one length.
Tiling balanced(const Tiling& tiling, std::size_t rails) {
  const std::size_t tiles = round_up(tiling.tiles(), rails);
  return {tiling.count, round_up((tiling.count + tiles - 1) / tiles, cache_line)};
}

}  // namespace

Tuning tune(const Problem& problem, const topo::Topology& topology, const PlanOptions& options,
            const TuningInputs& inputs) {
  const std::size_t bytes = problem.count * problem.element_size;
  const bool shared_memory = options.backend == Backend::hybrid;
  // The shm provider locks a rank's queue for the whole of a copy, so a second tile only stalls the first.
  const bool on_shm = inputs.network == NetworkKind::shm;
  const Choices choices = Choices{.tile_bytes = options.tile_bytes}.or_else(inputs.choices);
  const Stores usual_stores = inputs.outgrows_cache ? Stores::streaming : Stores::ordinary;
  const Stores stores =
      inputs.on_device || problem.packed ? Stores::ordinary : choices.stores.value_or(usual_stores);
  const bool streaming = stores == Stores::streaming;
  const bool zero_copy =
      shared_memory && (inputs.on_device || (inputs.shared_buffers && bytes > bounce_limit));
  Tuning tuning{.algorithm = options.algorithm == Algorithm::automatic
                                 ? choose_algorithm(problem, topology, options.backend)
                                 : options.algorithm,
                .depth = on_shm && !inputs.on_device ? 1 : usual_depth,
                .shared_memory = shared_memory,
                .zero_copy = zero_copy,
                .streaming = streaming,
                .streams_sent = streaming && on_shm,
                .streams_shared = stores != Stores::ordinary,
                .pulls = zero_copy && choices.direction == Direction::pull,
                .single_copy = shared_memory && !inputs.shared_buffers && !inputs.on_device &&
                               !problem.packed && choices.private_path == PrivatePath::single_copy};
  const std::size_t length =
      choices.tile_bytes != 0
          ? choices.tile_bytes / inputs.input_element_size
          : automatic_tile_bytes(problem, topology, tuning, inputs) / problem.element_size;
  tuning.tiling = {problem.count, std::max<std::size_t>(std::min(length, problem.count), 1)};
  if (choices.tile_bytes == 0 && inputs.rails > 1 && bytes >= inputs.rails * smallest_rail_share)
    tuning.tiling = balanced(tuning.tiling, inputs.rails);
  if (inputs.network == NetworkKind::sockets || inputs.network == NetworkKind::other)
    tuning.depth = depth_between_nodes(problem, tuning.tiling, inputs);
  return tuning;
}

/// Streaming does not pay for results that replace their own input, whose cache lines have just been loaded.
bool should_stream(const Request& request, const Problem& problem, int ranks, std::size_t cache_bytes,
                   bool bounces) {
  if (problem.packed ||
      (problem.in_place && !is_allgather(problem.collective) && problem.collective != Collective::gather))
    return false;
  std::size_t bytes = 0;
  for (const Area area : callers_areas)
    bytes += blocks_of(problem.collective, ranks).of(area) * problem.count * size_of(request.type_of(area));
  return bytes > cache_bytes / (bounces ? 2 : 1);
}

/// The time of a smaller block is that of its handshakes, and the time of a layout that of its packing.
bool worth_measuring(const Problem& problem) {
  return !problem.packed && problem.count * problem.element_size > bounce_limit;
}

std::vector<std::size_t> other_tiles(const Problem& problem, int ranks, const Tiling& usual,
                                     std::size_t input_element_size) {
  // Where the tile is cut into slices, it decides which rank starts an element's sum. Only of two terms the
  // order does not matter.
  if ((problem.collective == Collective::allreduce || problem.collective == Collective::reduce) && ranks > 2)
    return {};
  const std::size_t bytes = usual.length * input_element_size;
  std::vector<std::size_t> tiles;
  if (bytes >= 16 * smallest_tile) tiles.push_back(std::bit_floor(bytes) / 4);
  if (usual.tiles() > 1 && 4 * bytes * ranks <= scratch_budget) tiles.push_back(4 * bytes);
  return tiles;
}

std::size_t choose_depth(const Tuning& tuning, std::size_t room) {
  return std::bit_floor(
      std::max<std::size_t>(std::min({tuning.depth, std::bit_ceil(tuning.tiling.tiles()), room}), 1));
}

/// With many slots, a rank seldom has to look whether its neighbours have finished with the next one.
std::size_t choose_slots(std::size_t depth, bool small_slots) {
  return std::bit_ceil(std::max<std::size_t>(depth, small_slots ? 16 : 2));
}

/// The whole block's size decides whether OpenMP threads pay. They then share each kernel that is worth
/// waking them for. The progress thread starts none, as they would inherit its binding to one core.
compute::Threads choose_threads(const Problem& problem, Progress progress, compute::Threads threads) {
  if (progress == Progress::server) return {};
  if (threads.share(problem.count * problem.element_size))
    threads.threshold = std::min(threads.threshold, 128 * KiB);
  return threads;
}

/// A kernel runs along up to four buffers, some of them a neighbour's. If they all start a page they share
/// the sets of the first-level cache, and on AMD's processors some such layouts are six times slower.
std::size_t stagger_of(std::uint64_t nth, int rank) { return (2 * nth + rank) % 8 * (page_size / 8); }

}  // namespace fabmark::coll
