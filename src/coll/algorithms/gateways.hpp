#pragma once

#include <cstddef>
#include <vector>

#include "topo/topology.hpp"

namespace fabmark::coll {

/// A block's gateway on a node is the rank through which it enters or leaves that node. On the block's own
/// node that is its owner. The ranks of a node take turns, which spreads the network's work over them.
class Gateways {
 public:
  explicit Gateways(const topo::Topology& topology)
      : topology_(topology), turn_(static_cast<std::size_t>(topology.ranks())) {
    int turn = 0;
    for (int node = 0; node < topology.nodes(); ++node) {
      for (const int rank : topology.node(node)) turn_[rank] = turn++;
    }
  }

  int of(int block, int node) const {
    const std::vector<int>& members = topology_.node(node);
    return topology_.node_of(block) == node
               ? block
               : members[static_cast<std::size_t>(turn_[block]) % members.size()];
  }

 private:
  const topo::Topology& topology_;
  std::vector<int> turn_;  // by block: its place when the blocks are listed node by node
};

}  // namespace fabmark::coll
