#include "coll/algorithms/catalog.hpp"

#include <algorithm>
#include <array>

#include "coll/algorithms/algorithms.hpp"
#include "util/units.hpp"

namespace fabmark::coll {
namespace {

struct Entry {
  Collective collective;
  Algorithm algorithm;
  Steps (*steps)(Task&);
};

constexpr auto catalog = std::to_array<Entry>({
    {Collective::allgather, Algorithm::ring, allgather_ring},
    {Collective::allgather, Algorithm::bruck, allgather_bruck},
    {Collective::allgather, Algorithm::mesh, allgather_mesh},
    {Collective::allgather, Algorithm::node_aware, allgather_node_aware},
    {Collective::allreduce, Algorithm::recursive_doubling, allreduce_recursive_doubling},
    {Collective::allreduce, Algorithm::ring, allreduce_ring},
    {Collective::allreduce, Algorithm::rabenseifner, allreduce_rabenseifner},
    {Collective::allreduce, Algorithm::knomial, allreduce_knomial},
    {Collective::allreduce, Algorithm::mesh, allreduce_mesh},
    {Collective::allreduce, Algorithm::node_aware, allreduce_node_aware},
    {Collective::allreduce, Algorithm::socket_aware, allreduce_socket_aware},
    {Collective::reduce_scatter, Algorithm::ring, reduce_scatter_ring},
    {Collective::reduce_scatter, Algorithm::mesh, reduce_scatter_mesh},
    {Collective::broadcast, Algorithm::knomial, broadcast_knomial},
    {Collective::broadcast, Algorithm::ring, broadcast_ring},
    {Collective::broadcast, Algorithm::mesh, broadcast_mesh},
    {Collective::broadcast, Algorithm::node_aware, broadcast_node_aware},
    {Collective::alltoall, Algorithm::mesh, alltoall_mesh},
    {Collective::barrier, Algorithm::bruck, barrier_bruck},
    {Collective::barrier, Algorithm::node_aware, barrier_node_aware},
});

Collective family_of(Collective collective) {
  return gathers(collective) ? Collective::allgather : collective;
}

const Entry& entry_for(Collective collective, Algorithm algorithm) {
  for (const Entry& entry : catalog) {
    if (entry.collective == family_of(collective) && entry.algorithm == algorithm) return entry;
  }
  std::string names;
  for (const Algorithm other : algorithms_of(collective)) names.append(", ").append(name_of(other));
  fail<UsageError>("{} has no algorithm '{}'; it has auto{}", name_of(family_of(collective)),
                   name_of(algorithm), names);
}

/// Runs the algorithm on a contiguous copy of the tile.
Steps between_pack_and_unpack(Task& task, const Entry& entry) {
  task.input = task.new_scratch(task.length);
  task.output = task.new_scratch(task.length);
  const Step pack{.kind = Step::Kind::pack, .length = task.length, .target = task.input};
  const Step unpack{.kind = Step::Kind::unpack, .length = task.length, .left = task.output};
  co_yield pack;
  co_yield entry.steps(task);
  co_yield unpack;
}

}  // namespace

std::vector<Algorithm> algorithms_of(Collective collective) {
  std::vector<Algorithm> algorithms;
  for (const Entry& entry : catalog) {
    if (entry.collective == family_of(collective)) algorithms.push_back(entry.algorithm);
  }
  return algorithms;
}

void require_algorithm(Collective collective, Algorithm algorithm) {
  if (algorithm != Algorithm::automatic) entry_for(collective, algorithm);
}

Algorithm choose_algorithm(const Problem& problem, const topo::Topology& topology, Backend backend) {
  const std::size_t bytes = problem.count * problem.element_size;
  const bool all_in_memory = topology.nodes() == 1 && backend == Backend::hybrid;
  const bool two_levels = topology.nodes() > 1 && topology.nodes() < topology.ranks();
  const bool few = topology.ranks() <= 8;
  const bool small = bytes <= (all_in_memory ? 2 * KiB : 32 * KiB);

  switch (family_of(problem.collective)) {
    case Collective::allgather:
      if (!all_in_memory && !few && bytes <= KiB) return Algorithm::bruck;
      if (two_levels) return Algorithm::node_aware;
      return all_in_memory || few ? Algorithm::mesh : Algorithm::ring;
    case Collective::allreduce:
      if (two_levels)
        return topology.smallest_socket() < topology.smallest_node() ? Algorithm::socket_aware
                                                                     : Algorithm::node_aware;
      if (small) return Algorithm::recursive_doubling;
      return all_in_memory || few ? Algorithm::mesh : Algorithm::rabenseifner;
    case Collective::reduce_scatter:
      return all_in_memory || few || small ? Algorithm::mesh : Algorithm::ring;
    case Collective::broadcast:
      if (two_levels) return Algorithm::node_aware;
      if (all_in_memory) return Algorithm::mesh;
      return bytes >= MiB * static_cast<std::size_t>(topology.ranks()) ? Algorithm::ring : Algorithm::knomial;
    case Collective::barrier:
      return two_levels ? Algorithm::node_aware : Algorithm::bruck;
    default:
      return Algorithm::mesh;
  }
}

Steps steps_of(Task& task, Algorithm algorithm) {
  const Entry& entry = entry_for(task.collective, algorithm);
  return task.packed ? between_pack_and_unpack(task, entry) : entry.steps(task);
}

}  // namespace fabmark::coll
