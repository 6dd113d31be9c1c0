#include "coll/tuning/slicing.hpp"

#include <algorithm>

#include "coll/tuning/tuning.hpp"

namespace fabmark::coll {
namespace {

/// In shared memory a message costs about as much as loading these few lines.
constexpr std::size_t smallest_slice_in_memory = 512;

bool stays_in_memory(const Problem& problem, const topo::Topology& topology) {
  return problem.shared_memory && topology.nodes() == 1;
}

int worthwhile_slices(const Problem& problem, const topo::Topology& topology, std::size_t bytes, int most) {
  const std::size_t smallest =
      stays_in_memory(problem, topology) ? smallest_slice_in_memory : smallest_slice_bytes;
  return static_cast<int>(std::clamp<std::size_t>(bytes / smallest, 1, static_cast<std::size_t>(most)));
}

/// An exchange takes one round where slices take two, but each rank gets the whole piece from each partner.
bool exchange_pays(const Problem& problem, const topo::Topology& topology, int first, std::size_t bytes) {
  const topo::Hierarchy& tree = topology.hierarchy();
  // Only few ranks of a node should use the network, and few ranks of a socket the link to the other.
  if (topology.nodes() > 1 ? first < tree.node_levels() : first != 0 && first + 1 != tree.levels())
    return false;
  for (int level = first; level < tree.levels(); ++level) {
    const auto children = static_cast<std::size_t>(tree[level].widest);
    if (bytes > (stays_in_memory(problem, topology) ? std::min(2 * KiB, 8 * KiB / children)
                                                    : 32 * KiB / (children - 1)))
      return false;
  }
  return true;
}

}  // namespace

std::vector<int> allreduce_cuts(const Problem& problem, const topo::Topology& topology) {
  const topo::Hierarchy& tree = topology.hierarchy();
  std::size_t slice = problem.length * problem.element_size;
  std::size_t on_one_link = slice;  // the slices of a node's ranks all leave through its card
  std::vector<int> cuts;
  for (int level = 0; level < tree.levels(); ++level) {
    if (exchange_pays(problem, topology, level, topology.nodes() > 1 ? on_one_link : slice)) break;
    const auto cut = cuts.emplace_back(worthwhile_slices(problem, topology, slice, tree[level].even_cut));
    slice /= cut;
    if (level >= tree.node_levels()) on_one_link /= cut;
  }
  return cuts;
}

/// The whole result must come in over the root's link. So that nothing else has to, the other nodes fold all
/// of a long vector, or the root's node all of it if there is only one other.
ReduceCuts reduce_cuts(const Problem& problem, const topo::Topology& topology) {
  const topo::Hierarchy& tree = topology.hierarchy();
  std::size_t slice = problem.length * problem.element_size;
  ReduceCuts found;
  for (int level = 0; level < tree.levels(); ++level) {
    const bool joins_nodes = level == tree.node_levels();
    const int most = std::max(tree[level].even_cut - (joins_nodes ? 1 : 0), 1);
    const int cut = found.cuts.emplace_back(worthwhile_slices(problem, topology, slice, most));
    if (joins_nodes && cut > 1) found.spares_root = level;
    slice /= cut;
  }
  return found;
}

}  // namespace fabmark::coll
