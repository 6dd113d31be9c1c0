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

/// The most that the tiles of all ranks' blocks hold together.
constexpr std::size_t all_tiles_bytes = 8 * MiB;

/// A card of 100 Gbit/s carries this in about the time that one more message costs.
constexpr std::size_t smallest_rail_share = 32 * KiB;

std::size_t preferred_tile(const Problem& problem, const topo::Topology& topology, Algorithm algorithm,
                           const DataPaths& paths) {
  if (paths.network == NetworkKind::none) return paths.zero_copy ? zero_copy_tile : bounce_tile;
  if (paths.network == NetworkKind::shm) return paths.outgrows_cache ? 2 * shm_tile : shm_tile;
  return tile_between_nodes(problem, topology, algorithm, paths.network);
}

/// Ranks that share a GPU take turns on it, and each tile costs a turn. So tiles are long, and a block has
/// many only where copies can overlap the network.
std::size_t device_tile_bytes(const Problem& problem, const topo::Topology& topology, bool networked) {
  const std::size_t block = problem.count * problem.element_size;
  const std::size_t wanted = networked ? std::clamp(block / 16, MiB, 4 * MiB) : 64 * MiB;
  const std::size_t budget = networked ? 32 * MiB : 256 * MiB;
  return round_up(std::min(wanted, budget / static_cast<std::size_t>(topology.ranks())), smallest_tile);
}

std::size_t automatic_tile_bytes(const Problem& problem, const topo::Topology& topology, Algorithm algorithm,
                                 const DataPaths& paths) {
  if (paths.on_device)
    return device_tile_bytes(problem, topology, paths.network != NetworkKind::none && topology.ranks() > 1);
  const auto ranks = static_cast<std::size_t>(topology.ranks());
  // What one level passes on should still be in the cache when the next level takes it.
  const bool is_relayed = paths.network == NetworkKind::none && algorithm == Algorithm::hierarchical &&
                          topology.hierarchy().levels() > 1;
  const std::size_t bytes = is_relayed ? bounce_tile : preferred_tile(problem, topology, algorithm, paths);
  const std::size_t budget = is_relayed ? bounce_tile * topo::Hierarchy::most_children : all_tiles_bytes;
  // Through bounce buffers, the receivers idle during the root's first copy, and the root during their last.
  const bool is_pipeline = paths.network == NetworkKind::none && !paths.zero_copy && !problem.ignores_caches;
  if (problem.collective == Collective::broadcast) return is_pipeline ? bytes / 4 : bytes;
  // This tile is cut into a slice for each rank.
  const std::size_t sliced = std::min(bytes * ranks, budget);
  if (problem.collective == Collective::allreduce)
    return algorithm == Algorithm::recursive_doubling || algorithm == Algorithm::knomial ? bytes : sliced;
  if (problem.collective == Collective::reduce && algorithm != Algorithm::mesh)
    return algorithm == Algorithm::rabenseifner || algorithm == Algorithm::hierarchical ? sliced : bytes;
  return std::clamp(budget / ranks / smallest_tile * smallest_tile, smallest_tile, bytes);
}

}  // namespace

Tiling choose_tiling(const Problem& problem, const topo::Topology& topology, Algorithm algorithm,
                     const DataPaths& paths) {
  const Tiling tiling = Tiling::of(
      problem.count, automatic_tile_bytes(problem, topology, algorithm, paths) / problem.element_size);
  if (paths.rails == 1 || problem.count * problem.element_size < paths.rails * smallest_rail_share)
    return tiling;
  // Tiles take the rails in turn, so give each rail the same number of tiles, all of about one length.
  return {problem.count,
          round_up(divide_up(problem.count, round_up(tiling.tiles(), paths.rails)), cache_line)};
}

Tiling shorten_tiles(const Problem& problem, const Tiling& tiling, std::size_t rails,
                     std::size_t scratch_bytes) {
  const std::size_t unit = smallest_tile / problem.element_size;
  if (scratch_bytes <= scratch_limit * rails || tiling.length <= unit) return tiling;
  const std::size_t longest =
      std::max(tiling.length * scratch_limit * rails / scratch_bytes / unit * unit, unit);
  const std::size_t tiles = round_up(divide_up(problem.count, longest), rails);
  return {problem.count, round_up(divide_up(problem.count, tiles), unit)};
}

/// Ranks that push neighbouring blocks into one output would share the cache line at which those meet.
Direction choose_direction(const Problem& problem, const topo::Topology& topology) {
  const bool splits_lines =
      problem.counts != nullptr || problem.count * problem.element_size % cache_line != 0;
  return is_allgather(problem.collective) && splits_lines && topology.ranks() > 2 ? Direction::pull
                                                                                  : Direction::push;
}

std::size_t choose_depth(const Problem& problem, const Tiling& tiling, const DataPaths& paths,
                         std::size_t room) {
  std::size_t depth = usual_depth;
  // The shm provider locks a rank's queue for the whole of a copy, so a second tile only stalls the first.
  if (paths.network == NetworkKind::shm && !paths.on_device) depth = 1;
  if (paths.network == NetworkKind::sockets || paths.network == NetworkKind::other)
    depth = depth_between_nodes(problem, tiling, paths.rails);
  return std::bit_floor(std::max<std::size_t>(std::min({depth, std::bit_ceil(tiling.tiles()), room}), 1));
}

/// Streaming does not pay for results that replace their own input, whose cache lines have just been loaded.
bool should_stream(const ValidRequest& request, int ranks, std::size_t cache_bytes, bool bounces) {
  const Problem& problem = request.problem;
  if (problem.packed ||
      (problem.in_place && !is_allgather(problem.collective) && problem.collective != Collective::gather))
    return false;
  std::size_t bytes = 0;
  for (const Area area : callers_areas)
    bytes += blocks_of(problem.collective, ranks).of(area) * problem.count * size_of(request.type_of(area));
  return bytes > cache_bytes / (bounces ? 2 : 1);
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
