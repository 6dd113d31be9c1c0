#include "coll/tuning/between_nodes.hpp"

#include <algorithm>
#include <bit>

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

/// Half of that, since a pairwise exchange has a message under way to several nodes.
constexpr std::size_t shortest_pairwise_message = 32 * KiB;

/// Filling a pipeline should take at most one part in this many of its time.
constexpr std::size_t fill_ratio = 32;

/// Beyond this, a ring cuts an allreduce's tile into slices that are too short, and halving needs far fewer.
constexpr int most_ranks_in_allreduce_ring = 128;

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

/// Whether each node exchanges data with several others in turn.
bool is_pairwise(const Problem& problem, const topo::Topology& topology, Algorithm algorithm) {
  return algorithm == Algorithm::hierarchical && problem.collective != Collective::broadcast &&
         topology.nodes() > 2;
}

/// Tiles that are in different rounds meet at one port. TCP's streams then finish unevenly, and a reduce's
/// root waits for the last tiles with only its own link busy. Both lose about the time of the tiles under
/// way.
std::size_t pairwise_tile(const Problem& problem, const topo::Topology& topology, NetworkKind network) {
  const std::size_t longest = network == NetworkKind::sockets ? socket_tile : network_tile;
  const std::size_t slices =
      problem.collective == Collective::allreduce || problem.collective == Collective::reduce
          ? topology.ranks()
          : 1;
  return std::clamp(std::bit_floor(problem.count * problem.element_size / slices / fill_ratio),
                    shortest_pairwise_message, longest);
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
  if (is_pairwise(problem, topology, algorithm) &&
      (network == NetworkKind::sockets || passes_one_block(problem)))
    return pairwise_tile(problem, topology, network);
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
  if (problem.collective == Collective::broadcast)
    depth *= std::bit_ceil(
        network_tile / std::clamp(tiling.length * problem.element_size, shortest_relayed_tile, network_tile));
  return depth;
}

}  // namespace fabmark::coll
