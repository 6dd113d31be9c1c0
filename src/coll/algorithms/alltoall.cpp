#include <cmath>

#include "coll/algorithms/gateways.hpp"
#include "coll/algorithms/stages.hpp"
#include "coll/tuning/between_nodes.hpp"

namespace fabmark::coll {

/// In round k a rank sends to the rank k ahead and receives from the rank k behind. Its sends run at most a
/// window of rounds ahead of its receives.
Steps alltoall_mesh(Task& task) {
  const Group all = task.everyone();
  const Parts sent = task.blocks(Area::input);
  const Parts received = task.blocks(Area::output);
  const int window = task.topology.nodes() == 1
                         ? all.size() - 1
                         : std::min(pairwise_window(task.length * task.element_size), all.size() - 1);
  const auto input_of = [&](int k) { return task.input + sent.offset(all.ahead(k)); };

  // In place, blocks leave from copies, and the blocks that replace them must not land before those are made.
  const BufferRef copies = task.new_scratch(task.in_place ? task.length * (all.size() - 1) : 0);
  const auto source_of = [&](int k) { return task.in_place ? copies + task.length * (k - 1) : input_of(k); };
  const auto send_block = [&](int k) { return send(all.ahead(k), source_of(k), sent.length(all.ahead(k))); };
  for (int k = 1; k < all.size(); ++k) {
    co_yield copy(source_of(k), input_of(k), task.length);
    if (k <= window) co_yield send_block(k);
  }
  co_yield copy(task.output + received.offset(task.rank), input_of(0), sent.length(task.rank));
  for (int k = 1; k < all.size(); ++k) {
    const int peer = all.ahead(-k);
    const BufferRef target = task.output + received.offset(peer);
    const std::size_t length = received.length(peer);
    co_yield task.in_place ? copy(target, incoming, length, peer) : receive(peer, target, length);
    if (k + window < all.size()) co_yield send_block(k + window);
  }
}

/// Bruck's algorithm with the square root of the ranks as its radix, so that a block's distance has two
/// digits. The block first goes as far as its high digit says, and then as far as its low digit, each time in
/// one message with all others that go the same way.
Steps alltoall_bruck(Task& task) {
  const Group all = task.everyone();
  const Parts blocks = task.blocks();
  const int ranks = all.size();
  const auto radix = static_cast<int>(std::ceil(std::sqrt(ranks)));
  const auto span = [&](int count) { return task.length * static_cast<std::size_t>(count); };
  const auto with_low_digit = [&](int low) { return (ranks - low + radix - 1) / radix; };

  const BufferRef by_distance = task.new_scratch(span(ranks));
  const BufferRef halfway = task.new_scratch(span(ranks));
  for (int distance = 0; distance < ranks; ++distance) {
    co_yield copy((distance < radix ? halfway : by_distance) + span(distance),
                  task.input + blocks.offset(all.ahead(distance)), task.length);
  }
  for (int far = radix; far < ranks; far += radix)
    co_yield send(all.ahead(far), by_distance + span(far), span(std::min(radix, ranks - far)));
  for (int far = radix; far < ranks; far += radix)
    co_yield receive(all.ahead(-far), halfway + span(far), span(std::min(radix, ranks - far)));

  for (int low = 1; low < radix; ++low) {
    const BufferRef packed = task.new_scratch(span(with_low_digit(low)));
    for (int high = 0; high < with_low_digit(low); ++high)
      co_yield copy(packed + span(high), halfway + span(high * radix + low), task.length);
    co_yield send(all.ahead(low), packed, span(with_low_digit(low)));
  }
  for (int low = 0; low < radix; ++low) {
    const BufferRef arrived = low == 0 ? halfway : task.new_scratch(span(with_low_digit(low)));
    if (low > 0) co_yield receive(all.ahead(-low), arrived, span(with_low_digit(low)));
    for (int high = 0; high < with_low_digit(low); ++high) {
      co_yield copy(task.output + blocks.offset(all.ahead(-(high * radix + low))),
                    arrived + span(low == 0 ? high * radix : high), task.length);
    }
  }
}

/// All that a node has for one rank of another node travels as one message, which that rank's gateway here
/// collects. So two nodes of n ranks exchange n messages each way, and not n^2.
Steps alltoall_node_aware(Task& task) {
  const Gateways gateways(task.topology);
  const Group node = task.my_node();
  const Group nodes = task.nodes();
  const Parts blocks = task.blocks();
  const std::size_t length = task.length;

  // In place, blocks leave from copies, and the blocks that replace them must not land before those are made.
  const BufferRef copies = task.new_scratch(task.in_place ? length * task.topology.ranks() : 0);
  const auto block_for = [&](int rank) {
    return task.in_place ? copies + length * rank : task.input + blocks.offset(rank);
  };
  for (int rank = 0; rank < task.topology.ranks(); ++rank)
    co_yield copy(block_for(rank), task.input + blocks.offset(rank), length);

  // The last node of these is this one, where each rank is its own gateway.
  for (int k = 1; k <= nodes.size(); ++k) {
    for (const int rank : task.topology.node(nodes.ahead(k))) {
      if (const int gateway = gateways.of(rank, nodes.me()); gateway != task.rank)
        co_yield send(gateway, block_for(rank), length);
    }
  }
  for (int k = 1; k <= nodes.size(); ++k) {
    for (const int rank : task.topology.node(nodes.ahead(k))) {
      if (gateways.of(rank, nodes.me()) != task.rank) continue;
      const bool is_own = rank == task.rank;
      const BufferRef bundle = task.new_scratch(is_own ? 0 : length * node.size());
      for (int member = 0; member < node.size(); ++member) {
        const BufferRef target =
            is_own ? task.output + blocks.offset(node[member]) : bundle + length * member;
        co_yield member == node.me() ? copy(target, block_for(rank), length)
                                     : copy(target, incoming, length, node[member]);
      }
      if (!is_own) co_yield send(rank, bundle, length * node.size());
    }
  }
  for (int k = 1; k < nodes.size(); ++k) {
    const std::vector<int>& senders = task.topology.node(nodes.ahead(-k));
    const BufferRef bundle = task.new_scratch(length * senders.size());
    co_yield receive(gateways.of(task.rank, nodes.ahead(-k)), bundle, length * senders.size());
    for (std::size_t i = 0; i < senders.size(); ++i)
      co_yield copy(task.output + blocks.offset(senders[i]), bundle + length * i, length);
  }
}

}  // namespace fabmark::coll
