#include "coll/algorithms/stages.hpp"

#include <algorithm>

#include "coll/algorithms/levels.hpp"
#include "coll/tuning/tuning.hpp"

namespace fabmark::coll {
namespace {

/// How many members the subtree of `member` spans when the root is 0: the weight of its lowest non-zero
/// digit.
int subtree_span(int member, int size) {
  int span = 1;
  while (span < size && member % (span * tree_radix) == 0) span *= tree_radix;
  return span;
}

}  // namespace

int subtree_size(int member, int size) { return std::min(subtree_span(member, size), size - member); }

int parent_of(int member, int size) { return member - member % (subtree_span(member, size) * tree_radix); }

std::vector<int> children_of(int member, int size) {
  std::vector<int> children;
  for (int span = 1; span < subtree_span(member, size); span *= tree_radix) {
    for (int digit = 1; digit < tree_radix && member + digit * span < size; ++digit) {
      children.push_back(member + digit * span);
    }
  }
  return children;
}

Steps send_to_all(Group group, BufferRef source, std::size_t length) {
  for (int k = 1; k < group.size(); ++k) co_yield send(group[group.ahead(k)], source, length);
}

Steps fold_from_all(Group group, BufferRef own, BufferRef target, std::size_t length) {
  for (int k = 1; k < group.size(); ++k) {
    co_yield combine(target, k == 1 ? own : target, incoming, length, group[group.ahead(-k)]);
  }
}

Steps ring_reduce_scatter(Task& task, Group group, Parts parts, BufferRef source, BufferRef result) {
  const int next = group[group.ahead(1)];
  const int previous = group[group.ahead(-1)];
  int part = group.ahead(-1);
  BufferRef partial = source + parts.offset(part);
  for (int k = 2; k <= group.size(); ++k) {
    co_yield send(next, partial, parts.length(part));
    part = group.ahead(-k);
    partial = k == group.size() ? result : task.new_scratch(parts.length(part));
    co_yield combine(partial, incoming, source + parts.offset(part), parts.length(part), previous);
  }
  co_yield copy(result, partial, parts.length(part));
  co_yield finish_reduction(result, parts.length(part));
}

Steps ring_allgather(Group group, Parts parts, BufferRef data) {
  for (int k = 1; k < group.size(); ++k) {
    const int held = group.ahead(1 - k);
    const int wanted = group.ahead(-k);
    co_yield send(group[group.ahead(1)], data + parts.offset(held), parts.length(held));
    co_yield receive(group[group.ahead(-1)], data + parts.offset(wanted), parts.length(wanted));
  }
}

Steps reduce_slices(const Task& task, Group group, int owners, BufferRef source, BufferRef target,
                    std::size_t length) {
  const Parts slices = task.slices(length, owners);
  for (int k = 1; k < group.size(); ++k) {
    const int owner = group.ahead(k);
    if (owner < owners) co_yield send(group[owner], source + slices.offset(owner), slices.length(owner));
  }
  if (const int me = group.me(); me < owners)
    co_yield fold_from_all(group, source + slices.offset(me), target + slices.offset(me), slices.length(me));
}

Steps reduce_alone(const Task& task) {
  co_yield copy(task.output, task.input, task.length_of(0));
  co_yield finish_reduction(task.output, task.length_of(0));
}

Steps reduce_parts(Task& task, Group all, int owners, Parts parts, BufferRef result) {
  for (int k = 1; k < all.size(); ++k) {
    const int owner = all.ahead(k);
    if (owner < owners) co_yield send(all[owner], task.input + parts.offset(owner), parts.length(owner));
  }
  if (all.me() >= owners) co_return;
  Levels levels = Levels::towards_owners(task);
  const Piece own{all.me(), parts.length(all.me()), task.input + parts.offset(all.me())};
  const Steps folding = all.size() > 1 ? levels.fold_whole(own, result) : reduce_alone(task);
  co_yield folding;
}

int owners_for(const Task& task, int available) {
  const std::size_t worthwhile = task.length * task.element_size / smallest_slice_bytes;
  return static_cast<int>(std::clamp<std::size_t>(worthwhile, 1, static_cast<std::size_t>(available)));
}

Steps tree_reduce(Group group, BufferRef source, BufferRef target, std::size_t length) {
  const std::vector<int> children = children_of(group.me(), group.size());
  for (const int child : children) {
    co_yield combine(target, source, incoming, length, group[child]);
    source = target;
  }
  if (group.me() == 0) {
    co_yield copy(target, source, length);
  } else {
    co_yield send(group[parent_of(group.me(), group.size())], source, length);
  }
}

Steps tree_broadcast(Group group, BufferRef data, std::size_t length) {
  if (group.me() != 0) co_yield receive(group[parent_of(group.me(), group.size())], data, length);
  std::vector<int> children = children_of(group.me(), group.size());
  std::reverse(children.begin(), children.end());
  for (const int child : children) co_yield send(group[child], data, length);
}

Steps chain_reduce(Group group, BufferRef source, BufferRef target, std::size_t length) {
  if (group.ahead(1) != 0) {
    co_yield combine(target, source, incoming, length, group[group.ahead(1)]);
    source = target;
  }
  co_yield group.me() == 0 ? copy(target, source, length) : send(group[group.ahead(-1)], source, length);
}

Steps chain_broadcast(Group group, BufferRef data, std::size_t length) {
  if (group.me() != 0) co_yield receive(group[group.ahead(-1)], data, length);
  if (group.ahead(1) != 0) co_yield send(group[group.ahead(1)], data, length);
}

Steps spread_in_node(Task& task, int leader, BufferRef data, std::size_t length) {
  const topo::Hierarchy& tree = task.topology.hierarchy();
  const Levels levels = Levels::towards_owners(task);
  const Pieces whole(1, {leader, length, data});
  for (int level = tree.node_levels(); level-- > 0;) {
    if (levels.holder(level - 1, tree.group_of(level - 1, task.rank), leader) == task.rank)
      co_yield levels.spread(level, whole);
  }
}

std::vector<int> member_of_each_node(const topo::Topology& topology, int index) {
  std::vector<int> ranks(static_cast<std::size_t>(topology.nodes()));
  for (int node = 0; node < topology.nodes(); ++node) ranks[node] = topology.node(node)[index];
  return ranks;
}

}  // namespace fabmark::coll
