#include "coll/lowering/rank_schedule.hpp"

#include <gtest/gtest.h>

#include <vector>

#include "coll/algorithms/catalog.hpp"

namespace fabmark::coll {
namespace {

/// Each step with a neighbour has one other end, and the binder needs no more of that neighbour's steps.
TEST(RankSchedules, KeepOneStepOfANeighbourForEachLocalStep) {
  const topo::Topology topology = topo::Topology::parse("8+8,8+8,16,5");
  for (const Collective collective : all_of_enum<Collective>()) {
    for (const Algorithm algorithm : algorithms_of(collective)) {
      const Problem problem{.collective = collective, .count = 100, .element_size = 4096};
      const Strategy strategy{.algorithm = algorithm, .tiling = {problem.count, 64}, .shared_memory = true};
      for (const int rank : {0, 21, 52}) {
        for (const TileSteps& tile : schedule_rank(problem, topology, strategy, rank).tiles) {
          std::size_t local = 0;
          for (const ScheduledStep& step : tile.at(rank)) local += step.local ? 1 : 0;
          std::size_t of_neighbours = 0;
          for (const auto& [owner, steps] : tile) of_neighbours += owner != rank ? steps.size() : 0;
          ASSERT_EQ(of_neighbours, local)
              << name_of(collective) << " by " << name_of(algorithm) << " on rank " << rank;
        }
      }
    }
  }
}

}  // namespace
}  // namespace fabmark::coll
