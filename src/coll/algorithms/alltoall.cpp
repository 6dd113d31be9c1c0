#include "coll/algorithms/stages.hpp"
#include "coll/tuning/between_nodes.hpp"

namespace fabmark::coll {

/// In round k a rank sends to the rank k ahead and receives from the rank k behind. Its sends run at most a
/// window of rounds ahead of its receives.
Steps alltoall_mesh(Task& task) {
  const Group all = task.everyone();
  const Parts blocks = task.blocks();
  const int window = std::min(alltoall_window(task, task.topology), all.size() - 1);
  const auto input_of = [&](int k) { return task.input + blocks.offset(all.ahead(k)); };

  // In place, blocks leave from copies, and the blocks that replace them must not land before those are made.
  const BufferRef copies = task.new_scratch(task.in_place ? task.length * (all.size() - 1) : 0);
  const auto source_of = [&](int k) { return task.in_place ? copies + task.length * (k - 1) : input_of(k); };
  for (int k = 1; k < all.size(); ++k) {
    co_yield copy(source_of(k), input_of(k), task.length);
    if (k <= window) co_yield send(all.ahead(k), source_of(k), task.length);
  }
  co_yield copy(task.output + blocks.offset(task.rank), input_of(0), task.length);
  for (int k = 1; k < all.size(); ++k) {
    const int peer = all.ahead(-k);
    const BufferRef target = task.output + blocks.offset(peer);
    co_yield task.in_place ? copy(target, incoming, task.length, peer) : receive(peer, target, task.length);
    if (k + window < all.size()) co_yield send(all.ahead(k + window), source_of(k + window), task.length);
  }
}

}  // namespace fabmark::coll
