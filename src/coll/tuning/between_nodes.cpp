#include "coll/tuning/between_nodes.hpp"

#include <bit>

namespace fabmark::coll {
namespace {

/// Enough for one tile to be computed while others are sent and received.
constexpr std::size_t tiles_per_rail = 4;

/// Long enough to make a handshake or a system call cheap beside the copy.
constexpr std::size_t network_tile = 512 * KiB;

/// The kernel's TCP costs tens of microseconds a message, and slows down with only a few MiB on the way.
constexpr std::size_t socket_tile = 2 * MiB;

}  // namespace

std::size_t tile_between_nodes(const Problem& problem, const topo::Topology&, Algorithm,
                               NetworkKind network) {
  // A broadcast's tile crosses one link after another, and each waits for the whole of it.
  const bool relayed = problem.collective == Collective::broadcast;
  return network == NetworkKind::sockets && !relayed ? socket_tile : network_tile;
}

std::size_t depth_between_nodes(const TuningInputs& inputs) {
  return tiles_per_rail * std::bit_ceil(inputs.rails);
}

Algorithm choose_algorithm(const Problem& problem, const topo::Topology& topology, Backend backend) {
  const std::size_t bytes = problem.count * problem.element_size;
  const bool all_in_memory = topology.nodes() == 1 && backend == Backend::hybrid;
  const bool two_levels = topology.nodes() > 1 && topology.nodes() < topology.ranks();
  const bool few = topology.ranks() <= 8;
  const bool small = bytes <= (all_in_memory ? 2 * KiB : 32 * KiB);

  // Small blocks take the fewest rounds, and large ones the fewest bytes between nodes. A mesh has both, but
  // needs a message for every peer. docs/algorithms.md has the costs.
  switch (family_of(problem.collective)) {
    case Collective::allgather:
      if (!all_in_memory && !few && bytes <= KiB) return Algorithm::bruck;
      if (two_levels) return Algorithm::node_aware;
      return all_in_memory || few ? Algorithm::mesh : Algorithm::ring;
    case Collective::allreduce:
      if (two_levels)
        return topology.smallest_socket() < topology.smallest_node() ? Algorithm::socket_aware
                                                                     : Algorithm::node_aware;
      if (small) return Algorithm::recursive_doubling;
      return all_in_memory || few ? Algorithm::mesh : Algorithm::rabenseifner;
    case Collective::reduce_scatter:
      return all_in_memory || few || small ? Algorithm::mesh : Algorithm::ring;
    case Collective::broadcast:
      if (two_levels) return Algorithm::node_aware;
      if (all_in_memory) return Algorithm::mesh;
      return bytes >= MiB * static_cast<std::size_t>(topology.ranks()) ? Algorithm::ring : Algorithm::knomial;
    case Collective::barrier:
      return two_levels ? Algorithm::node_aware : Algorithm::bruck;
    default:
      return Algorithm::mesh;
  }
}

}  // namespace fabmark::coll
