#pragma once

#include <cstddef>

#include "coll/tuning/tuning.hpp"

// The choices that depend on the links between nodes. choose_algorithm() is one of them.
namespace fabmark::coll {

/// The bytes of one message on a network.
std::size_t tile_between_nodes(const Problem& problem, const topo::Topology& topology, Algorithm algorithm,
                               NetworkKind network);

/// The most tiles under way at once on a network.
std::size_t depth_between_nodes(const TuningInputs& inputs);

}  // namespace fabmark::coll
