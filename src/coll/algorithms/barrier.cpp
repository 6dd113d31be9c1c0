#include "coll/algorithms/levels.hpp"
#include "coll/algorithms/stages.hpp"

namespace fabmark::coll {
namespace {

constexpr BufferRef nothing{Area::scratch};

/// After round k, a member has heard, directly or through others, from the 2^k members before it.
Steps disseminate(Group group) {
  for (int distance = 1; distance < group.size(); distance *= 2) {
    co_yield send(group[group.ahead(distance)], nothing, 0);
    co_yield receive(group[group.ahead(-distance)], nothing, 0);
  }
}

}  // namespace

Steps barrier_bruck(Task& task) { return disseminate(task.everyone()); }

Steps barrier_node_aware(Task& task) {
  const Group node = task.my_node();
  if (node.me() != 0) {
    co_yield send(node[0], nothing, 0);
    co_yield receive(node[0], nothing, 0);
    co_return;
  }
  for (int member = 1; member < node.size(); ++member) co_yield receive(node[member], nothing, 0);
  const std::vector<int> leaders = member_of_each_node(task.topology, 0);
  co_yield disseminate(Group(leaders, task.rank));
  co_yield send_to_all(node, nothing, 0);
}

/// The ranks report up the levels of their node to its first, which meets the other nodes' and releases them.
Steps barrier_hierarchical(Task& task) {
  const topo::Hierarchy& tree = task.topology.hierarchy();
  const Levels levels = Levels::towards_owners(task);
  const int leader = task.my_node()[0];
  for (int level = 0; level < tree.node_levels(); ++level) {
    const int group = tree.group_of(level, task.rank);
    if (const int holder = levels.holder(level, group, leader); holder != task.rank) {
      co_yield send(holder, nothing, 0);
      break;
    }
    for (const int child : tree[level].children[group]) {
      if (const int holder = levels.holder(level - 1, child, leader); holder != task.rank)
        co_yield receive(holder, nothing, 0);
    }
  }
  const std::vector<int> leaders = member_of_each_node(task.topology, 0);
  if (task.rank == leader) co_yield disseminate(Group(leaders, task.rank));
  co_yield spread_in_node(task, leader, nothing, 0);
}

}  // namespace fabmark::coll
