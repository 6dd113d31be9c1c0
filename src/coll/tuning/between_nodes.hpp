#pragma once

#include <cstddef>

#include "coll/tuning/tuning.hpp"

// The choices that depend on the links between nodes.
namespace fabmark::coll {

/// Whether data should pass round a ring of the nodes, and not go directly or along a tree.
///
/// A ring takes the most rounds. But each link then carries data from one node to one other, from start to
/// end, so no senders compete for a switch's port and none finishes early and leaves its link idle.
bool ring_of_nodes_pays(const Problem& problem, const topo::Topology& topology);

/// In a pairwise exchange of this many bytes with each peer, to how many of them a rank sends before it waits
/// for the first.
int pairwise_window(std::size_t bytes);

/// The bytes of one message on a network.
std::size_t tile_between_nodes(const Problem& problem, const topo::Topology& topology, Algorithm algorithm,
                               NetworkKind network);

/// The most tiles under way at once on a network.
std::size_t depth_between_nodes(const Problem& problem, const Tiling& tiling, std::size_t rails);

}  // namespace fabmark::coll
