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

/// Each part travels once round the ring and is reduced on its way. This member's part ends in `result`, and
/// its reduction is then finished.
Steps ring_reduce_scatter(Task& task, Group group, Parts parts, BufferRef source, BufferRef result);

/// Each member's part of `data` travels once round the ring.
Steps ring_allgather(Group group, Parts parts, BufferRef data);

/// The first `owners` members each get one slice of `source` from all others, and reduce it into their
/// `target`. With no other member it leaves `target` alone.
Steps reduce_slices(const Task& task, Group group, int owners, BufferRef source, BufferRef target,
                    std::size_t length);

/// The first `owners` members of a group of all ranks each get their part of all inputs, and reduce it in the
/// order of the hierarchy. This member's part ends in `result`, and its reduction is then finished.
Steps reduce_parts(Task& task, Group all, int owners, Parts parts, BufferRef result);

/// The whole reduction in a job of one rank.
Steps reduce_alone(const Task& task);

/// How many of the `available` ranks get a slice of the tile that is worth a message.
int owners_for(const Task& task, int available);

// A tree with member 0 as its root, in which a member has up to tree_radix - 1 children at each level.

/// A member's subtree is itself and the members that follow it, this many in all.
int subtree_size(int member, int size);
int parent_of(int member, int size);

/// In ascending order, which puts the smallest subtrees first.
std::vector<int> children_of(int member, int size);

/// To and from member 0, along that tree. The other members' `target` takes their partial results.
Steps tree_reduce(Group group, BufferRef source, BufferRef target, std::size_t length);
Steps tree_broadcast(Group group, BufferRef data, std::size_t length);

/// The same from each member to the next. The tiles turn this chain into a pipeline.
Steps chain_reduce(Group group, BufferRef source, BufferRef target, std::size_t length);
Steps chain_broadcast(Group group, BufferRef data, std::size_t length);

/// From `leader`, which has `data`, down the levels of its node. All of that node's ranks call it.
Steps spread_in_node(Task& task, int leader, BufferRef data, std::size_t length);

/// Member `index` of each node, which every node must have.
std::vector<int> member_of_each_node(const topo::Topology& topology, int index);

/// The rank through which each node talks to the others: the root on its own node, and elsewhere the first.
class Leaders {
 public:
  explicit Leaders(const Task& task) : task_(task), ranks_(member_of_each_node(task.topology, 0)) {
    ranks_[task.topology.node_of(task.root)] = task.root;
  }

  int mine() const { return ranks_[task_.topology.node_of(task_.rank)]; }

  /// For a leader: all of them, from the root on.
  Group all() const { return Group(ranks_, task_.rank).from(task_.topology.node_of(task_.root)); }

  /// The ranks of this rank's node, from its leader on.
  Group my_node() const {
    return task_.my_node().from(Group(task_.topology.node(task_.topology.node_of(task_.rank)), mine()).me());
  }

 private:
  const Task& task_;
  std::vector<int> ranks_;
};

}  // namespace fabmark::coll
