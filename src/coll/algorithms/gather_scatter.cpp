#include "coll/algorithms/stages.hpp"

// A gather moves blocks up a tree, and a scatter down it. Their algorithms differ only in the tree.
namespace fabmark::coll {
namespace {

/// The ranks of a child's subtree, from that child on. Their blocks pass to or from it as one message, in
/// this order.
using Branch = std::vector<int>;

/// A tree as one rank sees it.
struct Tree {
  int parent = nobody;
  std::vector<Branch> branches;
};

Tree flat_tree(Group group) {
  if (group.me() != 0) return {group[0]};
  Tree tree;
  for (int member = 1; member < group.size(); ++member) tree.branches.push_back({group[member]});
  return tree;
}

Tree knomial_tree(Group group) {
  Tree tree{group.me() == 0 ? nobody : group[parent_of(group.me(), group.size())]};
  for (const int child : children_of(group.me(), group.size())) {
    Branch& branch = tree.branches.emplace_back(subtree_size(child, group.size()));
    for (int i = 0; i < std::ssize(branch); ++i) branch[i] = group[child + i];
  }
  return tree;
}

/// The root talks to the ranks of its own node, and to the first rank of each other node.
Tree tree_of_nodes(const Task& task) {
  Tree tree = flat_tree(Leaders(task).my_node());
  if (task.rank == task.root) {
    const Group nodes = task.nodes();
    for (int k = 1; k < nodes.size(); ++k) tree.branches.push_back(task.topology.node(nodes.ahead(k)));
  } else if (tree.parent == nobody) {
    tree.parent = task.root;
  }
  return tree;
}

std::size_t length_of(const Branch& branch, const Task& task) {
  std::size_t length = 0;
  for (const int block : branch) length += task.length_of(block);
  return length;
}

/// Of the message between a rank and its parent.
std::size_t length_of(const Tree& tree, const Task& task) {
  std::size_t length = task.length_of(task.rank);
  for (const Branch& branch : tree.branches) length += length_of(branch, task);
  return length;
}

Steps gather_at_root(Task& task, Tree tree) {
  const Parts blocks = task.blocks();
  co_yield copy(task.output + blocks.offset(task.rank), task.input, blocks.length(task.rank));
  for (const Branch& branch : tree.branches) {
    const std::size_t length = length_of(branch, task);
    BufferRef next = branch.size() == 1 ? task.output + blocks.offset(branch[0]) : task.new_scratch(length);
    co_yield receive(branch[0], next, length);
    for (const int block : branch) {
      co_yield copy(task.output + blocks.offset(block), next, blocks.length(block));
      next = next + blocks.length(block);
    }
  }
}

Steps pass_up(Task& task, Tree tree) {
  const std::size_t length = length_of(tree, task);
  const BufferRef all = tree.branches.empty() ? task.input : task.new_scratch(length);
  co_yield copy(all, task.input, task.length_of(task.rank));
  BufferRef next = all + task.length_of(task.rank);
  for (const Branch& branch : tree.branches) {
    co_yield receive(branch[0], next, length_of(branch, task));
    next = next + length_of(branch, task);
  }
  co_yield send(tree.parent, all, length);
}

/// The last branches are the largest or the furthest, so they are served first.
Steps scatter_from_root(Task& task, Tree tree) {
  const Parts blocks = task.blocks();
  std::ranges::reverse(tree.branches);
  for (const Branch& branch : tree.branches) {
    const std::size_t length = length_of(branch, task);
    const BufferRef all =
        branch.size() == 1 ? task.input + blocks.offset(branch[0]) : task.new_scratch(length);
    BufferRef next = all;
    for (const int block : branch) {
      co_yield copy(next, task.input + blocks.offset(block), blocks.length(block));
      next = next + blocks.length(block);
    }
    co_yield send(branch[0], all, length);
  }
  co_yield copy(task.output, task.input + blocks.offset(task.rank), blocks.length(task.rank));
}

Steps pass_down(Task& task, Tree tree) {
  std::size_t end = length_of(tree, task);
  const BufferRef all = tree.branches.empty() ? task.output : task.new_scratch(end);
  co_yield receive(tree.parent, all, end);
  std::ranges::reverse(tree.branches);
  for (const Branch& branch : tree.branches) {
    end -= length_of(branch, task);
    co_yield send(branch[0], all + end, length_of(branch, task));
  }
  co_yield copy(task.output, all, end);
}

Steps gather_along(Task& task, Tree tree) {
  return (task.rank == task.root ? gather_at_root : pass_up)(task, std::move(tree));
}

Steps scatter_along(Task& task, Tree tree) {
  return (task.rank == task.root ? scatter_from_root : pass_down)(task, std::move(tree));
}

}  // namespace

Steps gather_mesh(Task& task) { return gather_along(task, flat_tree(task.everyone().from(task.root))); }
Steps gather_knomial(Task& task) { return gather_along(task, knomial_tree(task.everyone().from(task.root))); }
Steps gather_node_aware(Task& task) { return gather_along(task, tree_of_nodes(task)); }

Steps scatter_mesh(Task& task) { return scatter_along(task, flat_tree(task.everyone().from(task.root))); }
Steps scatter_knomial(Task& task) {
  return scatter_along(task, knomial_tree(task.everyone().from(task.root)));
}
Steps scatter_node_aware(Task& task) { return scatter_along(task, tree_of_nodes(task)); }

}  // namespace fabmark::coll
