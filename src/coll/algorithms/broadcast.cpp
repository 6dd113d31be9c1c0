#include "coll/algorithms/stages.hpp"
#include "coll/tuning/between_nodes.hpp"

namespace fabmark::coll {
namespace {

Steps between_leaders(const Task& task, const Leaders& leaders) {
  const auto way = ring_of_nodes_pays(task, task.topology) ? chain_broadcast : tree_broadcast;
  return way(leaders.all(), task.output, task.length);
}

}  // namespace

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
    co_yield between_leaders(task, leaders);
    co_yield send_to_all(task.my_node(), task.output, task.length);
  } else {
    co_yield receive(leaders.mine(), task.output, task.length);
  }
}

Steps broadcast_hierarchical(Task& task) {
  const Leaders leaders(task);
  if (task.rank == leaders.mine()) co_yield between_leaders(task, leaders);
  co_yield spread_in_node(task, leaders.mine(), task.output, task.length);
}

}  // namespace fabmark::coll
