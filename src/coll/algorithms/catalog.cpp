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
    FABMARK_ALGORITHM(allreduce, recursive_doubling),
    FABMARK_ALGORITHM(allreduce, ring),
    FABMARK_ALGORITHM(allreduce, rabenseifner),
    FABMARK_ALGORITHM(allreduce, knomial),
    FABMARK_ALGORITHM(allreduce, mesh),
    FABMARK_ALGORITHM(allreduce, node_aware),
    FABMARK_ALGORITHM(allreduce, socket_aware),
    FABMARK_ALGORITHM(reduce_scatter, ring),
    FABMARK_ALGORITHM(reduce_scatter, mesh),
    FABMARK_ALGORITHM(reduce_scatter, node_aware),
    FABMARK_ALGORITHM(broadcast, knomial),
    FABMARK_ALGORITHM(broadcast, ring),
    FABMARK_ALGORITHM(broadcast, mesh),
    FABMARK_ALGORITHM(broadcast, node_aware),
    FABMARK_ALGORITHM(alltoall, mesh),
    FABMARK_ALGORITHM(barrier, bruck),
    FABMARK_ALGORITHM(barrier, node_aware),
};

namespace {

const CatalogEntry& entry_for(Collective collective, Algorithm algorithm) {
  for (const CatalogEntry& entry : catalog) {
    if (entry.collective == family_of(collective) && entry.algorithm == algorithm) return entry;
  }
  std::string names;
  for (const Algorithm other : algorithms_of(collective)) names.append(", ").append(name_of(other));
  fail<UsageError>("{} has no algorithm '{}'; it has auto{}", name_of(family_of(collective)),
                   name_of(algorithm), names);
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

std::vector<Algorithm> algorithms_of(Collective collective) {
  std::vector<Algorithm> algorithms;
  for (const CatalogEntry& entry : catalog) {
    if (entry.collective == family_of(collective)) algorithms.push_back(entry.algorithm);
  }
  return algorithms;
}

void require_algorithm(Collective collective, Algorithm algorithm) {
  if (algorithm != Algorithm::automatic) entry_for(collective, algorithm);
}

Steps steps_of(Task& task, Algorithm algorithm) {
  const CatalogEntry& entry = entry_for(task.collective, algorithm);
  return task.packed ? between_pack_and_unpack(task, entry) : entry.steps(task);
}

}  // namespace fabmark::coll
