#include "coll/algorithms/stages.hpp"

namespace fabmark::coll {

Steps reduce_scatter_ring(Task& task) {
  return ring_reduce_scatter(task, task.everyone(), task.blocks(), task.input, task.output);
}

Steps reduce_scatter_mesh(Task& task) {
  const Group all = task.everyone();
  const Parts blocks = task.blocks();
  const BufferRef own = task.input + blocks.offset(task.rank);
  for (int k = 1; k < all.size(); ++k) {
    co_yield send(all.ahead(k), task.input + blocks.offset(all.ahead(k)), task.length);
  }
  co_yield fold_from_all(all, own, task.output, task.length);
  if (all.size() == 1) co_yield copy(task.output, own, task.length);
}

}  // namespace fabmark::coll
