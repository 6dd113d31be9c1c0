#pragma once

#include "coll/algorithms/steps.hpp"
#include "coll/algorithms/task.hpp"

namespace fabmark::coll {

// These four serve all-gather-add in both orders as well.
Steps allgather_ring(Task& task);
Steps allgather_bruck(Task& task);
Steps allgather_mesh(Task& task);
Steps allgather_node_aware(Task& task);

Steps allreduce_recursive_doubling(Task& task);
Steps allreduce_ring(Task& task);
Steps allreduce_rabenseifner(Task& task);
Steps allreduce_knomial(Task& task);
Steps allreduce_mesh(Task& task);
Steps allreduce_node_aware(Task& task);
Steps allreduce_socket_aware(Task& task);

Steps reduce_scatter_ring(Task& task);
Steps reduce_scatter_mesh(Task& task);

Steps broadcast_knomial(Task& task);
Steps broadcast_ring(Task& task);
Steps broadcast_mesh(Task& task);
Steps broadcast_node_aware(Task& task);

Steps alltoall_mesh(Task& task);

Steps barrier_bruck(Task& task);
Steps barrier_node_aware(Task& task);

}  // namespace fabmark::coll
