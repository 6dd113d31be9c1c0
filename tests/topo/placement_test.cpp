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

TEST(Topologies, HaveNumaNodesAndCachesInsideTheirSockets) {
  const Topology topology = Topology::parse("2:1/2+3,1");
  EXPECT_EQ(topology.text(), "2:1/2+3,1");
  EXPECT_EQ(topology.nodes_and_sockets(), "5+3,1");
  EXPECT_EQ(topology.of_group(std::array{0, 2, 3, 8}).text(), "1:1/1,1");
}

TEST(Hierarchies, LeaveOutLevelsThatJoinNothingAndSplitWideOnes) {
  const auto widths = [](const char* text) {
    const Topology topology = Topology::parse(text);
    const Hierarchy& tree = topology.hierarchy();
    std::string found;
    for (int level = 0; level < tree.levels(); ++level)
      found += (level == tree.node_levels() ? "|" : "") + std::to_string(tree[level].widest);
    return found;
  };
  EXPECT_EQ(widths("1"), "");
  EXPECT_EQ(widths("1+1"), "2");
  EXPECT_EQ(widths("4:4:4+4:4:4,2"), "432|2");
  EXPECT_EQ(widths("96"), "862");
  EXPECT_EQ(widths("1,1,1,1,1,1,1,1,1,1"), "|52");
}

/// A rank that is bound to each core of a machine that hwloc makes up.
TEST(Placement, TakesCachesNumaNodesAndSocketsFromHwloc) {
  cpu_set_t allowed;
  sched_getaffinity(0, sizeof allowed, &allowed);
  if (!CPU_ISSET(0, &allowed) || !CPU_ISSET(1, &allowed)) GTEST_SKIP() << "needs the cores 0 and 1";
  const auto topology_on = [](const char* machine) {
    setenv("HWLOC_SYNTHETIC", machine, 1);
    std::vector<RankLocation> ranks;
    for (const int core : {0, 1}) {
      const cpu_set_t one = bound_to({core}).bound;
      sched_setaffinity(0, sizeof one, &one);
      ranks.push_back(RankLocation::of_this_process("host"));
    }
    unsetenv("HWLOC_SYNTHETIC");
    return Placement(ranks, 0).topology.text();
  };
  EXPECT_EQ(topology_on("package:1 l3:1 l2:2 pu:1"), "2");
  EXPECT_EQ(topology_on("package:1 l3:2 l2:1 pu:1"), "1:1");
  EXPECT_EQ(topology_on("package:1 numa:2 l3:1 pu:1"), "1/1");
  EXPECT_EQ(topology_on("package:2 l3:1 pu:1"), "1+1");
  sched_setaffinity(0, sizeof allowed, &allowed);
}

TEST(Topologies, RefuseBadText) {
  for (const char* text : {"", "2,", "2++1", "0", "-1", "a"})
    EXPECT_FAILS(UsageError, Topology::parse(text), "whole number");
  EXPECT_FAILS(UsageError, Topology::parse("1000000,1000000"), "at most");
}

}  // namespace
}  // namespace fabmark::topo
