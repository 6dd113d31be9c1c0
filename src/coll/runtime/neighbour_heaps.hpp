#pragma once

#include <map>
#include <memory>
#include <span>

#include "bootstrap/mpi_bootstrap.hpp"
#include "coll/runtime/shared_heap.hpp"

namespace fabmark::coll {

/// By rank.
using NeighbourHeaps = std::map<int, std::shared_ptr<NeighbourHeap>>;

/// All ranks together. Each opens the heaps of the other ranks of its `node`, or all throw.
NeighbourHeaps open_neighbour_heaps(bootstrap::MpiBootstrap& bootstrap, std::span<const int> node);

}  // namespace fabmark::coll
