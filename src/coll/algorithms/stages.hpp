#pragma once

#include <vector>

#include "coll/algorithms/steps.hpp"
#include "coll/algorithms/task.hpp"

// The pieces from which several algorithms are composed.
namespace fabmark::coll {

/// Sends `source` to every other member.
Steps send_to_all(Group group, BufferRef source, std::size_t length);

/// target = own OP a message from each other member. With no other member it leaves `target` alone.
Steps fold_from_all(Group group, BufferRef own, BufferRef target, std::size_t length);

/// Each part travels once round the ring and is reduced on its way. This member's part ends in `result`.
Steps ring_reduce_scatter(Task& task, Group group, Parts parts, BufferRef source, BufferRef result);

/// Each member's part of `data` travels once round the ring.
Steps ring_allgather(Group group, Parts parts, BufferRef data);

/// Up and down a tree in which a member has up to tree_radix - 1 children at each level.
Steps tree_reduce(Group group, BufferRef source, BufferRef target, std::size_t length);
Steps tree_broadcast(Group group, int root, BufferRef data, std::size_t length);

/// From the root to the next member, and so on. The tiles turn this chain into a pipeline.
Steps chain_broadcast(Group group, int root, BufferRef data, std::size_t length);

/// Member `index` of each node, which every node must have.
std::vector<int> member_of_each_node(const topo::Topology& topology, int index);

}  // namespace fabmark::coll
