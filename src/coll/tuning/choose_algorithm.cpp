#include <cmath>

#include "coll/tuning/between_nodes.hpp"
#include "coll/tuning/tuning.hpp"

namespace fabmark::coll {
namespace {

/// Up to this size, the network's cost for each message outweighs two more copies of an alltoall's block.
constexpr std::size_t longest_bundled_block = 8 * KiB;

/// All of these give the same bits: `mesh`, and a reduce's `rabenseifner`, fold in the order of the
/// hierarchy, and with two ranks there is only one addition.
Algorithm choose_reduction(const Problem& problem, const topo::Topology& topology, bool all_in_memory) {
  // Levels pay only through their caches, and ranks that share cores lose a turn of the scheduler to each.
  const bool is_flat = all_in_memory && problem.ignores_caches;
  if (topology.ranks() > 2 && !is_flat) return Algorithm::hierarchical;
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

}  // namespace

Algorithm choose_algorithm(const Problem& problem, const topo::Topology& topology, Backend backend) {
  const std::size_t bytes = problem.count * problem.element_size;
  const bool all_in_memory = topology.nodes() == 1 && backend == Backend::hybrid;
  const bool two_levels = topology.nodes() > 1 && topology.nodes() < topology.ranks();
  const bool few = topology.ranks() <= 8;
  const bool ring = ring_of_nodes_pays(problem, topology);
  const bool layered =
      backend == Backend::hybrid && topology.hierarchy().node_levels() > 1 && !problem.ignores_caches;

  // Small blocks take the fewest rounds, and large ones the fewest bytes between nodes. A mesh has both, but
  // needs a message for every peer. The program schedule_costs prints the costs.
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
