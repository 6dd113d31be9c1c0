#include "coll/algorithms/gateways.hpp"
#include "coll/algorithms/levels.hpp"
#include "coll/algorithms/stages.hpp"
#include "coll/tuning/between_nodes.hpp"

namespace fabmark::coll {

Steps reduce_scatter_ring(Task& task) {
  return ring_reduce_scatter(task, task.everyone(), task.blocks(), task.input, task.output);
}

Steps reduce_scatter_mesh(Task& task) {
  return reduce_parts(task, task.everyone(), task.topology.ranks(), task.blocks(), task.output);
}

/// Each block leaves each other node once. Its gateway there reduces it for that node, and sends the result
/// to the block's owner or round the ring of nodes.
Steps reduce_scatter_node_aware(Task& task) {
  const Gateways gateways(task.topology);
  const Group node = task.my_node();
  const Group nodes = task.nodes();
  const bool ring = ring_of_nodes_pays(task, task.topology);
  const auto input_of = [&task](int block) { return task.input + task.blocks().offset(block); };

  // Both loops take first the blocks that have furthest to go, and last those of this node.
  for (int k = 1; k <= nodes.size(); ++k) {
    for (const int block : task.topology.node(nodes.ahead(-k))) {
      if (const int gateway = gateways.of(block, nodes.me()); gateway != task.rank)
        co_yield send(gateway, input_of(block), task.length_of(block));
    }
  }
  for (int k = 1; k <= nodes.size(); ++k) {
    for (const int block : task.topology.node(nodes.ahead(-k))) {
      if (gateways.of(block, nodes.me()) != task.rank) continue;
      const std::size_t length = task.length_of(block);
      const bool mine = block == task.rank;
      // The nodes before this one whose results arrive here.
      const int senders = ring ? (k > 1 ? 1 : 0) : (mine ? nodes.size() - 1 : 0);
      BufferRef held = input_of(block);
      BufferRef result = task.output;
      if (!mine) result = node.size() > 1 || senders > 0 ? task.new_scratch(length) : held;

      co_yield fold_from_all(node, held, result, length);
      if (node.size() > 1) held = result;
      for (int back = 1; back <= senders; ++back, held = result)
        co_yield combine(result, held, incoming, length, gateways.of(block, nodes.ahead(-back)));
      co_yield copy(result, held, length);
      co_yield mine ? finish_reduction(result, length)
                    : send(ring ? gateways.of(block, nodes.ahead(1)) : block, result, length);
    }
  }
}

/// Each block goes up the levels towards its owner.
Steps reduce_scatter_hierarchical(Task& task) {
  Levels levels = Levels::towards_owners(task);
  const Levels::ResultPlace in_output = [&task](const Piece& /*own_block*/) { return task.output; };
  const Parts blocks = task.blocks();
  Pieces held(static_cast<std::size_t>(task.topology.ranks()));
  for (int block = 0; block < task.topology.ranks(); ++block)
    held[block] = {block, blocks.length(block), task.input + blocks.offset(block)};
  for (int level = 0; level < levels.size(); ++level) co_yield levels.reduce(level, held, in_output);
  if (levels.size() == 0) co_yield reduce_alone(task);
}

}  // namespace fabmark::coll
