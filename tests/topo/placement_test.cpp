#include "topo/placement.hpp"

#include <gmock/gmock.h>

#include <initializer_list>

#include "support/errors.hpp"
#include "util/units.hpp"

namespace fabmark::topo {
namespace {

/// On a machine of 8 cores.
RankLocation bound_to(std::initializer_list<int> cores, std::uint64_t node = 1, int socket = 0) {
  RankLocation where{
      .machine = node, .node = node, .socket = socket, .cache_bytes = 32 * MiB, .cache_cores = 8};
  for (const int core : cores) CPU_SET(core, &where.bound);
  for (int core = 0; core < 8; ++core) CPU_SET(core, &where.permitted);
  return where;
}

TEST(Placement, RoundRobinAndUnboundRanksGiveTheirRealTopology) {
  const std::vector ranks{bound_to({0}, 7, 0), bound_to({0}, 3, -1), bound_to({4}, 7, 1),
                          bound_to({1}, 3, -1), bound_to({1}, 7, 0)};
  const Placement placement(ranks, 2);
  EXPECT_EQ(placement.topology.text(), "2+1,2");
  EXPECT_EQ(placement.machine_ranks, 3);
  EXPECT_FALSE(placement.oversubscribed);
}

TEST(Placement, RanksOutnumberOnlyTheCoresThatTheyShare) {
  const std::vector ranks{bound_to({0, 1}), bound_to({0, 1}), bound_to({1}), bound_to({2})};
  EXPECT_TRUE(Placement(ranks, 0).oversubscribed);
  EXPECT_EQ(Placement(ranks, 0).sharers, 3);
  EXPECT_FALSE(Placement(ranks, 3).oversubscribed);
}

TEST(Placement, NoTwoRanksGetTheSameSpareCore) {
  const std::vector roomy{bound_to({0, 1, 2, 3}), bound_to({0, 1, 2, 3})};
  EXPECT_EQ(Placement(roomy, 0).spare_core, 3);
  EXPECT_EQ(Placement(roomy, 1).spare_core, 2);
  const std::vector tight{bound_to({0}), bound_to({1}), bound_to({2, 3, 4, 5, 6})};
  EXPECT_EQ(Placement(tight, 0).spare_core, 7);
  EXPECT_EQ(Placement(tight, 1).spare_core, std::nullopt);
  EXPECT_EQ(Placement(tight, 2).spare_core, 6);
}

TEST(Topologies, GroupScatteredRanksInOrderOfTheirLowest) {
  const std::vector<Topology::Position> positions{{5, 1}, {2, 0}, {5, 0}, {2, 0}, {5, 1}};
  const Topology topology(positions);
  EXPECT_EQ(topology.text(), "2+1,2");
  EXPECT_THAT(topology.node(0), ::testing::ElementsAre(0, 2, 4));
  EXPECT_THAT(topology.socket(topology.socket_of(4)), ::testing::ElementsAre(0, 4));
}

TEST(Topologies, RefuseBadText) {
  for (const char* text : {"", "2,", "2++1", "0", "-1", "a"})
    EXPECT_FAILS(UsageError, Topology::parse(text), "whole number");
  EXPECT_FAILS(UsageError, Topology::parse("1000000,1000000"), "at most");
}

}  // namespace
}  // namespace fabmark::topo
