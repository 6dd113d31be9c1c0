#pragma once

#include <vector>

#include "coll/algorithms/steps.hpp"
#include "coll/algorithms/task.hpp"

// The pieces from which several algorithms are composed.
namespace fabmark::coll {

/// Sends `source` to every other member.
Steps send_to_all(Group group, Region source, std::size_t length);

/// target = own OP a message from each other member. With no other member it leaves `target` alone.
Steps fold_from_all(Group group, Region own, Region target, std::size_t length);

/// Each part travels once round the ring and gathers terms. This member's part ends in `result`.
Steps ring_reduce_scatter(Task& task, Group group, Parts parts, Region source, Region result);

/// Each member's part of `data` travels once round the ring.
Steps ring_allgather(Group group, Parts parts, Region data);

/// Up and down a tree in which a member has up to three children at each level.
Steps tree_reduce(Group group, Region source, Region target, std::size_t length);
Steps tree_broadcast(Group group, int root, Region data, std::size_t length);

/// Member `index` of each node, which every node must have.
std::vector<int> member_of_each_node(const topo::Topology& topology, int index);

}  // namespace fabmark::coll
