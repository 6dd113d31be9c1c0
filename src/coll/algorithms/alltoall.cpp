#include "coll/algorithms/stages.hpp"

namespace fabmark::coll {

Steps alltoall_mesh(Task& task) {
  const Group all = task.everyone();
  const Parts blocks = task.blocks();
  for (int k = 1; k < all.size(); ++k) {
    // In place, a block leaves from a copy, and the block that replaces it must not land before that copy is
    // made.
    const BufferRef block = task.input + blocks.offset(all.ahead(k));
    const BufferRef source = task.in_place ? task.new_scratch(task.length) : block;
    co_yield copy(source, block, task.length);
    co_yield send(all.ahead(k), source, task.length);
  }
  co_yield copy(task.output + blocks.offset(task.rank), task.input + blocks.offset(task.rank), task.length);
  for (int k = 1; k < all.size(); ++k) {
    const int peer = all.ahead(-k);
    const BufferRef target = task.output + blocks.offset(peer);
    co_yield task.in_place ? copy(target, incoming, task.length, peer) : receive(peer, target, task.length);
  }
}

}  // namespace fabmark::coll
