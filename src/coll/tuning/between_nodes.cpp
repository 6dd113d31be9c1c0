#include "coll/tuning/between_nodes.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace fabmark::coll {
namespace {

/// Enough for one tile to be computed while others are sent and received.
constexpr std::size_t tiles_per_rail = 4;

/// Long enough to make a handshake or a system call cheap beside the copy.
constexpr std::size_t network_tile = 512 * KiB;

/// The kernel's TCP costs tens of microseconds a message, and slows down with only a few MiB on the way.
constexpr std::size_t socket_tile = 2 * MiB;

/// A card of 100 Gbit/s needs 10 us for this, which is several times the latency of a hop.
constexpr std::size_t long_message = 128 * KiB;

/// Below this, the cost of each message shows in the bandwidth. It is also TCP's largest offloaded segment.
constexpr std::size_t shortest_relayed_tile = 64 * KiB;

/// Filling a broadcast's pipeline should take at most one part in this many of its time.
constexpr std::size_t fill_ratio = 32;

/// Beyond this, a ring cuts an allreduce's tile into slices that are too short, and halving needs far fewer.
constexpr int most_ranks_in_allreduce_ring = 128;

/// Up to this size, the network's cost for each message outweighs two more copies of an alltoall's block.
constexpr std::size_t longest_bundled_block = 8 * KiB;

/// Ranks that share cores pay a turn of the scheduler for each round, and have no cache to themselves.
bool prefers_few_rounds(const Problem& problem, bool all_in_memory) {
  return all_in_memory && problem.shares_cores;
}

/// All of these give the same bits: `mesh`, and a reduce's `rabenseifner`, fold in the order of the
/// hierarchy, and with two ranks there is only one addition.
Algorithm choose_reduction(const Problem& problem, const topo::Topology& topology, bool all_in_memory) {
  if (topology.ranks() > 2 && !prefers_few_rounds(problem, all_in_memory)) return Algorithm::hierarchical;
  if (topology.ranks() > 2)
    return problem.collective == Collective::reduce ? Algorithm::rabenseifner : Algorithm::mesh;
  const bool small = problem.count * problem.element_size <= (all_in_memory ? 2 * KiB : 32 * KiB);
  if (problem.collective == Collective::allreduce && small) return Algorithm::recursive_doubling;
  return problem.collective == Collective::reduce && !all_in_memory ? Algorithm::knomial : Algorithm::mesh;
}

/// Bruck's sends each block twice, in about 2 sqrt(P) messages. `node-aware` needs one for each other node.
Algorithm choose_alltoall(const Problem& problem, const topo::Topology& topology, Backend backend) {
  const std::size_t bytes = problem.count * problem.element_size;
  const int nodes = topology.nodes();
  const bool hybrid = backend == Backend::hybrid;
  if (topology.ranks() <= 8 || problem.counts != nullptr || (nodes == 1 && hybrid)) return Algorithm::mesh;
  const bool can_bundle = hybrid && 2 * nodes <= topology.ranks() && bytes <= longest_bundled_block;
  if (bytes <= 512 && (!can_bundle || nodes > 2 * std::sqrt(topology.ranks()))) return Algorithm::bruck;
  return can_bundle ? Algorithm::node_aware : Algorithm::mesh;
}

/// A reduce runs along a broadcast's chain or tree, the other way.
bool passes_one_block(const Problem& problem) {
  return problem.collective == Collective::broadcast || problem.collective == Collective::reduce;
}

/// What one rank passes to the next in one round of a ring, over all tiles.
std::size_t share_of(const Problem& problem, const topo::Topology& topology) {
  const std::size_t bytes = problem.count * problem.element_size;
  return problem.collective == Collective::allreduce ? bytes / static_cast<std::size_t>(topology.ranks())
                                                     : bytes;
}

/// Each relay waits for a whole tile before it passes it on, and so delays the last node by one tile.
std::size_t relayed_tile(const Problem& problem, const topo::Topology& topology, Algorithm algorithm) {
  const bool chain = algorithm == Algorithm::ring ||
                     (algorithm == Algorithm::node_aware && ring_of_nodes_pays(problem, topology));
  if (!chain || topology.nodes() <= 2) return network_tile;
  const auto relays = static_cast<std::size_t>(topology.nodes() - 2);
  return std::clamp(std::bit_floor(share_of(problem, topology) / (fill_ratio * relays)),
                    shortest_relayed_tile, network_tile);
}

}  // namespace

bool ring_of_nodes_pays(const Problem& problem, const topo::Topology& topology) {
  if (topology.nodes() <= 2) return false;
  const std::size_t share = share_of(problem, topology);
  // With a tile for each node, a chain takes under twice the time of one link. A tree takes at least twice.
  if (passes_one_block(problem))
    return share >= shortest_relayed_tile * static_cast<std::size_t>(topology.nodes());
  if (problem.collective == Collective::allreduce && topology.ranks() > most_ranks_in_allreduce_ring)
    return false;
  // What a node sends in one round then takes far longer than the round's latency.
  return share * static_cast<std::size_t>(topology.smallest_node()) >= 2 * long_message;
}

/// Senders that meet at one port slow each other down and finish unevenly. So a rank has only as much on its
/// way as it needs to keep its link busy.
int pairwise_window(std::size_t bytes) {
  return static_cast<int>(divide_up(network_tile, std::max<std::size_t>(bytes, 1)));
}

std::size_t tile_between_nodes(const Problem& problem, const topo::Topology& topology, Algorithm algorithm,
                               NetworkKind network) {
  if (passes_one_block(problem)) return relayed_tile(problem, topology, algorithm);
  if (network == NetworkKind::sockets) return socket_tile;
  // Two ranks and an alltoall pass nothing on. Elsewhere other tiles fill a link's gap between two rounds of
  // one.
  if (topology.ranks() <= 2 || problem.collective == Collective::alltoall) return network_tile;
  return std::clamp(std::bit_ceil(share_of(problem, topology) / tiles_per_rail), long_message, network_tile);
}

std::size_t depth_between_nodes(const Problem& problem, const Tiling& tiling, std::size_t rails) {
  std::size_t depth = tiles_per_rail * std::bit_ceil(rails);
  // A broadcast's short tiles must still cover a round trip on a fast link.
  if (passes_one_block(problem))
    depth *= std::bit_ceil(
        network_tile / std::clamp(tiling.length * problem.element_size, shortest_relayed_tile, network_tile));
  return depth;
}

Algorithm choose_algorithm(const Problem& problem, const topo::Topology& topology, Backend backend) {
  const std::size_t bytes = problem.count * problem.element_size;
  const bool all_in_memory = topology.nodes() == 1 && backend == Backend::hybrid;
  const bool two_levels = topology.nodes() > 1 && topology.nodes() < topology.ranks();
  const bool few = topology.ranks() <= 8;
  const bool ring = ring_of_nodes_pays(problem, topology);
  const bool layered = backend == Backend::hybrid && topology.hierarchy().node_levels() > 1 &&
                       !prefers_few_rounds(problem, all_in_memory);

  // Small blocks take the fewest rounds, and large ones the fewest bytes between nodes. A mesh has both, but
  // needs a message for every peer. docs/algorithms.md has the costs.
  switch (family_of(problem.collective)) {
    case Collective::allgather:
      if (!all_in_memory && !few && bytes <= KiB) return Algorithm::bruck;
      if (layered) return Algorithm::hierarchical;
      if (two_levels) return Algorithm::node_aware;
      return all_in_memory || (few && !ring) ? Algorithm::mesh : Algorithm::ring;
    case Collective::broadcast:
      if (layered) return Algorithm::hierarchical;
      if (two_levels) return Algorithm::node_aware;
      if (all_in_memory) return Algorithm::mesh;
      return ring || bytes >= MiB * static_cast<std::size_t>(topology.ranks()) ? Algorithm::ring
                                                                               : Algorithm::knomial;
    case Collective::barrier:
      if (layered) return Algorithm::hierarchical;
      return two_levels ? Algorithm::node_aware : Algorithm::bruck;
    case Collective::gather:
    case Collective::scatter:
      // Every block crosses the root's link once whatever the tree, so a tree only saves messages.
      if (all_in_memory || few || bytes > 4 * KiB) return Algorithm::mesh;
      return two_levels ? Algorithm::node_aware : Algorithm::knomial;
    case Collective::alltoall:
      return choose_alltoall(problem, topology, backend);
    default:
      return choose_reduction(problem, topology, all_in_memory);
  }
}

}  // namespace fabmark::coll
