#pragma once

#include <vector>

#include "coll/request/problem.hpp"
#include "topo/topology.hpp"

// Into how many slices each level of the hierarchy cuts a vector. That decides which ranks do the folding,
// and never the order of a sum.
namespace fabmark::coll {

/// For the lowest levels. Those above them exchange whole pieces.
std::vector<int> allreduce_cuts(const Problem& problem, const topo::Topology& topology);

struct ReduceCuts {
  std::vector<int> cuts;  ///< for every level
  int spares_root = -1;   ///< the level, if any, at which the root's node folds nothing
};

ReduceCuts reduce_cuts(const Problem& problem, const topo::Topology& topology);

}  // namespace fabmark::coll
