#include <algorithm>

#include "coll/algorithms/gateways.hpp"
#include "coll/algorithms/levels.hpp"
#include "coll/algorithms/stages.hpp"
#include "coll/tuning/between_nodes.hpp"

namespace fabmark::coll {
namespace {

/// The three all-gathers differ only in what happens to a block before it leaves and after it
/// arrives. Gather-first forwards blocks as they were before the add, so it keeps them in scratch and not in
/// the output.
class Gather {
 public:
  explicit Gather(Task& task) : task_(task), adds_last_(task.collective == Collective::gather_first) {}

  /// Where this rank's block is sent from, once start() has run.
  BufferRef own() const {
    const bool plain = task_.collective == Collective::allgather;
    return adds_last_ || (plain && !task_.fuses_sends) ? task_.input : out(task_.rank);
  }

  Step start() const {
    const std::size_t length = task_.length_of(task_.rank);
    return task_.collective == Collective::add_first ? combine(own(), task_.input, task_.addend, length)
                                                     : copy(own(), task_.input, length);
  }

  /// Where to receive a block that will be forwarded.
  BufferRef room_for(int block) { return adds_last_ ? task_.new_scratch(task_.length) : out(block); }

  /// Puts a block that is at `held` in the output, if it is not there already.
  Step finish(int block, BufferRef held, int peer = nobody) const {
    return adds_last_ ? combine(out(block), held, task_.addend + offset(block), task_.length, peer)
                      : copy(out(block), held, task_.length_of(block));
  }

  /// Receives and finishes a block that goes no further.
  Step take(int block, int peer) const {
    return adds_last_ ? finish(block, incoming, peer) : receive(peer, out(block), task_.length_of(block));
  }

  bool adds_last() const { return adds_last_; }

 private:
  std::size_t offset(int block) const { return task_.blocks().offset(block); }
  BufferRef out(int block) const { return task_.output + offset(block); }

  Task& task_;
  bool adds_last_;
};

/// Sends or receives `blocks` blocks from `first` on, round the ring: if `adjacent`, several in one message.
Steps move_blocks(Step (*move)(int, BufferRef, std::size_t), int peer, BufferRef base, Parts parts,
                  bool adjacent, int first, int blocks, int ranks) {
  while (blocks > 0) {
    const int run = adjacent ? std::min(blocks, ranks - first) : 1;
    co_yield move(peer, base + parts.offset(first),
                  adjacent ? parts.offset(first + run) - parts.offset(first) : parts.length(first));
    first = (first + run) % ranks;
    blocks -= run;
  }
}

}  // namespace

Steps allgather_ring(Task& task) {
  Gather gather(task);
  const Group ring = task.everyone();
  co_yield gather.start();
  BufferRef held = gather.own();
  for (int k = 1; k < ring.size(); ++k) {
    co_yield send(ring.ahead(1), held, task.length_of(ring.ahead(1 - k)));
    co_yield gather.finish(ring.ahead(1 - k), held);
    if (k + 1 == ring.size()) {
      co_yield gather.take(ring.ahead(-k), ring.ahead(-1));
      co_return;
    }
    held = gather.room_for(ring.ahead(-k));
    co_yield receive(ring.ahead(-1), held, task.length_of(ring.ahead(-k)));
  }
  co_yield gather.finish(task.rank, held);
}

Steps allgather_bruck(Task& task) {
  Gather gather(task);
  const Group ring = task.everyone();
  const int ranks = ring.size();
  const Parts parts = gather.adds_last() ? Parts::blocks(task.length, task.length) : task.blocks();
  const BufferRef base = gather.adds_last() ? task.new_scratch(parts.offset(ranks)) : task.output;
  const bool adjacent = gather.adds_last() || task.length == task.count;

  co_yield gather.start();
  co_yield copy(base + parts.offset(task.rank), gather.own(), task.length_of(task.rank));
  for (int held = 1; held < ranks; held *= 2) {
    const int blocks = std::min(held, ranks - held);
    co_yield move_blocks(send, ring.ahead(-held), base, parts, adjacent, task.rank, blocks, ranks);
    co_yield move_blocks(receive, ring.ahead(held), base, parts, adjacent, ring.ahead(held), blocks, ranks);
  }
  for (int block = 0; gather.adds_last() && block < ranks; ++block) {
    co_yield gather.finish(block, base + parts.offset(block));
  }
}

Steps allgather_mesh(Task& task) {
  Gather gather(task);
  const Group all = task.everyone();
  co_yield gather.start();
  co_yield send_to_all(all, gather.own(), task.length_of(task.rank));
  co_yield gather.finish(task.rank, gather.own());
  for (int k = 1; k < all.size(); ++k) co_yield gather.take(all.ahead(-k), all.ahead(-k));
}

/// Each block enters each other node once, from its owner or round the ring of nodes. Its gateway there sends
/// it to the rest of that node.
Steps allgather_node_aware(Task& task) {
  Gather gather(task);
  const Gateways gateways(task.topology);
  const Group node = task.my_node();
  const Group nodes = task.nodes();
  const bool ring = ring_of_nodes_pays(task, task.topology);

  co_yield gather.start();
  co_yield send_to_all(node, gather.own(), task.length_of(task.rank));
  for (int k = 1; k < (ring ? 2 : nodes.size()); ++k)
    co_yield send(gateways.of(task.rank, nodes.ahead(k)), gather.own(), task.length_of(task.rank));
  co_yield gather.finish(task.rank, gather.own());
  for (int k = 1; k < node.size(); ++k) co_yield gather.take(node[node.ahead(-k)], node[node.ahead(-k)]);

  // All ranks of a node go through the foreign blocks in the same order: first those for which they are the
  // gateway, then the others.
  for (int k = 1; k < nodes.size(); ++k) {
    const bool relays = ring && k + 1 < nodes.size();
    for (const int block : task.topology.node(nodes.ahead(-k))) {
      if (gateways.of(block, nodes.me()) != task.rank) continue;
      const int sender = ring ? gateways.of(block, nodes.ahead(-1)) : block;
      if (!relays && node.size() == 1) {
        co_yield gather.take(block, sender);
        continue;
      }
      const BufferRef held = gather.room_for(block);
      co_yield receive(sender, held, task.length_of(block));
      if (relays) co_yield send(gateways.of(block, nodes.ahead(1)), held, task.length_of(block));
      co_yield send_to_all(node, held, task.length_of(block));
      co_yield gather.finish(block, held);
    }
  }
  for (int k = 1; k < nodes.size(); ++k) {
    for (const int block : task.topology.node(nodes.ahead(-k))) {
      if (const int gateway = gateways.of(block, nodes.me()); gateway != task.rank)
        co_yield gather.take(block, gateway);
    }
  }
}

/// Each block goes down the levels from its owner, so it enters each node, socket and cache once.
Steps allgather_hierarchical(Task& task) {
  Gather gather(task);
  const Levels levels = Levels::towards_owners(task);
  std::vector<Pieces> needed(levels.size() + 1);  // by level: the blocks that this rank has after it
  for (int block = 0; block < task.topology.ranks(); ++block)
    needed[0].push_back({block, task.length_of(block), {}});
  const auto is_forwarded = [&](const Piece& piece) {
    return levels.size() == 0 ||
           levels.holder(0, task.topology.hierarchy().group_of(0, task.rank), piece.id) == task.rank;
  };
  for (Piece& piece : needed[0]) {
    if (is_forwarded(piece)) piece.at = piece.id == task.rank ? gather.own() : gather.room_for(piece.id);
  }
  for (int level = 0; level < levels.size(); ++level) needed[level + 1] = levels.kept(level, needed[level]);
  const Levels::Take take = [&](const Piece& piece, int peer) {
    return piece.at.area == Area::none ? gather.take(piece.id, peer) : receive(peer, piece.at, piece.length);
  };

  co_yield gather.start();
  for (int level = levels.size(); level-- > 0;) co_yield levels.spread(level, needed[level], take);
  for (const Piece& piece : needed[0]) {
    if (piece.at.area != Area::none) co_yield gather.finish(piece.id, piece.at);
  }
}

}  // namespace fabmark::coll
