#include "coll/algorithms/catalog.hpp"

#include <array>

namespace fabmark::coll {

struct CatalogEntry {
  Collective collective;
  Algorithm algorithm;
  Steps (*steps)(Task&);
};

/// The row for the function COLLECTIVE_ALGORITHM, which any file of this folder defines.
#define FABMARK_ALGORITHM(COLLECTIVE, ALGORITHM)                   \
  CatalogEntry {                                                   \
    Collective::COLLECTIVE, Algorithm::ALGORITHM, [](Task& task) { \
      Steps COLLECTIVE##_##ALGORITHM(Task&);                       \
      return COLLECTIVE##_##ALGORITHM(task);                       \
    }                                                              \
  }

constexpr std::array catalog{
    FABMARK_ALGORITHM(allgather, ring),
    FABMARK_ALGORITHM(allgather, bruck),
    FABMARK_ALGORITHM(allgather, mesh),
    FABMARK_ALGORITHM(allgather, node_aware),
    FABMARK_ALGORITHM(allgather, hierarchical),
    FABMARK_ALGORITHM(allreduce, recursive_doubling),
    FABMARK_ALGORITHM(allreduce, ring),
    FABMARK_ALGORITHM(allreduce, rabenseifner),
    FABMARK_ALGORITHM(allreduce, knomial),
    FABMARK_ALGORITHM(allreduce, mesh),
    FABMARK_ALGORITHM(allreduce, node_aware),
    FABMARK_ALGORITHM(allreduce, socket_aware),
    FABMARK_ALGORITHM(allreduce, hierarchical),
    FABMARK_ALGORITHM(reduce_scatter, ring),
    FABMARK_ALGORITHM(reduce_scatter, mesh),
    FABMARK_ALGORITHM(reduce_scatter, node_aware),
    FABMARK_ALGORITHM(reduce_scatter, hierarchical),
    FABMARK_ALGORITHM(broadcast, knomial),
    FABMARK_ALGORITHM(broadcast, ring),
    FABMARK_ALGORITHM(broadcast, mesh),
    FABMARK_ALGORITHM(broadcast, node_aware),
    FABMARK_ALGORITHM(broadcast, hierarchical),
    FABMARK_ALGORITHM(alltoall, mesh),
    FABMARK_ALGORITHM(alltoall, bruck),
    FABMARK_ALGORITHM(alltoall, node_aware),
    FABMARK_ALGORITHM(barrier, bruck),
    FABMARK_ALGORITHM(barrier, node_aware),
    FABMARK_ALGORITHM(barrier, hierarchical),
    FABMARK_ALGORITHM(reduce, mesh),
    FABMARK_ALGORITHM(reduce, knomial),
    FABMARK_ALGORITHM(reduce, ring),
    FABMARK_ALGORITHM(reduce, rabenseifner),
    FABMARK_ALGORITHM(reduce, node_aware),
    FABMARK_ALGORITHM(reduce, hierarchical),
    FABMARK_ALGORITHM(gather, mesh),
    FABMARK_ALGORITHM(gather, knomial),
    FABMARK_ALGORITHM(gather, node_aware),
    FABMARK_ALGORITHM(scatter, mesh),
    FABMARK_ALGORITHM(scatter, knomial),
    FABMARK_ALGORITHM(scatter, node_aware),
};

namespace {

/// Except for `mesh`, an alltoall passes blocks through third ranks, which do not know their lengths.
bool serves(const CatalogEntry& entry, Collective collective, bool uneven) {
  return entry.collective == family_of(collective) &&
         !(uneven && collective == Collective::alltoall && entry.algorithm != Algorithm::mesh);
}

const CatalogEntry& entry_for(Collective collective, Algorithm algorithm, bool uneven) {
  for (const CatalogEntry& entry : catalog) {
    if (entry.algorithm == algorithm && serves(entry, collective, uneven)) return entry;
  }
  std::string names;
  for (const Algorithm other : algorithms_of(collective, uneven)) names.append(", ").append(name_of(other));
  fail<UsageError>("{}{} has no algorithm '{}'; it has auto{}", name_of(family_of(collective)),
                   uneven ? " with uneven counts" : "", name_of(algorithm), names);
}

/// Runs the algorithm on a contiguous copy of the tile.
Steps between_pack_and_unpack(Task& task, const CatalogEntry& entry) {
  task.input = task.new_scratch(task.length);
  task.output = task.new_scratch(task.length);
  const Step pack{.kind = Step::Kind::pack, .length = task.length, .target = task.input};
  const Step unpack{.kind = Step::Kind::unpack, .length = task.length, .left = task.output};
  co_yield pack;
  co_yield entry.steps(task);
  co_yield unpack;
}

}  // namespace

std::vector<Algorithm> algorithms_of(Collective collective, bool uneven) {
  std::vector<Algorithm> algorithms;
  for (const CatalogEntry& entry : catalog) {
    if (serves(entry, collective, uneven)) algorithms.push_back(entry.algorithm);
  }
  return algorithms;
}

void require_algorithm(Collective collective, Algorithm algorithm, bool uneven) {
  if (algorithm != Algorithm::automatic) entry_for(collective, algorithm, uneven);
}

Steps steps_of(Task& task, Algorithm algorithm) {
  const CatalogEntry& entry = entry_for(task.collective, algorithm, task.counts != nullptr);
  return task.packed ? between_pack_and_unpack(task, entry) : entry.steps(task);
}

}  // namespace fabmark::coll
