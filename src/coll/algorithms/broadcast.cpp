#include "coll/algorithms/stages.hpp"

namespace fabmark::coll {

Steps broadcast_knomial(Task& task) {
  return tree_broadcast(task.everyone(), task.root, task.output, task.length);
}

/// A chain, which the tiles turn into a pipeline.
Steps broadcast_ring(Task& task) {
  const Group ring = task.everyone();
  if (task.rank != task.root) co_yield receive(ring.ahead(-1), task.output, task.length);
  if (ring.ahead(1) != task.root) co_yield send(ring.ahead(1), task.output, task.length);
}

Steps broadcast_mesh(Task& task) {
  if (task.rank == task.root) {
    co_yield send_to_all(task.everyone(), task.output, task.length);
  } else {
    co_yield receive(task.root, task.output, task.length);
  }
}

Steps broadcast_node_aware(Task& task) {
  const int root_node = task.topology.node_of(task.root);
  std::vector<int> leaders = member_of_each_node(task.topology, 0);
  leaders[root_node] = task.root;
  const int leader = leaders[task.topology.node_of(task.rank)];
  if (task.rank == leader) {
    co_yield tree_broadcast(Group(leaders, task.rank), root_node, task.output, task.length);
    co_yield send_to_all(task.my_node(), task.output, task.length);
  } else {
    co_yield receive(leader, task.output, task.length);
  }
}

}  // namespace fabmark::coll
