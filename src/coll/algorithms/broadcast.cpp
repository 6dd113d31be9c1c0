#include "coll/algorithms/stages.hpp"
#include "coll/tuning/between_nodes.hpp"

namespace fabmark::coll {

Steps broadcast_knomial(Task& task) {
  return tree_broadcast(task.everyone().from(task.root), task.output, task.length);
}

Steps broadcast_ring(Task& task) {
  return chain_broadcast(task.everyone().from(task.root), task.output, task.length);
}

Steps broadcast_mesh(Task& task) {
  if (task.rank == task.root) {
    co_yield send_to_all(task.everyone(), task.output, task.length);
  } else {
    co_yield receive(task.root, task.output, task.length);
  }
}

Steps broadcast_node_aware(Task& task) {
  const Leaders leaders(task);
  if (task.rank == leaders.mine()) {
    const auto between_nodes = ring_of_nodes_pays(task, task.topology) ? chain_broadcast : tree_broadcast;
    co_yield between_nodes(leaders.all(), task.output, task.length);
    co_yield send_to_all(task.my_node(), task.output, task.length);
  } else {
    co_yield receive(leaders.mine(), task.output, task.length);
  }
}

}  // namespace fabmark::coll
