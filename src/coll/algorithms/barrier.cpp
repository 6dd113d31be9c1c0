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

}  // namespace fabmark::coll
