#include "bench/traffic/patterns.hpp"

#include <gmock/gmock.h>

#include <random>
#include <set>

#include "util/error.hpp"
#include "util/names.hpp"

namespace fabmark::bench {
namespace {

using ::testing::ElementsAre;
using ::testing::SizeIs;
using topo::Topology;
using NodeLinks = std::set<std::pair<int, int>>;

NodeLinks links_of(const Flows& flows, const Topology& topology) {
  NodeLinks links;
  for (const Flow& flow : flows) links.emplace(topology.node_of(flow.from), topology.node_of(flow.to));
  return links;
}

TEST(TrafficPatterns, LoadTheLinksThatTheirNamesSayOnAnyNodes) {
  using enum TrafficPattern;
  std::mt19937 random(3);
  for (int trial = 0; trial < 100; ++trial) {
    const int nodes = 2 + static_cast<int>(random() % 8);
    std::string shape;
    for (int node = 0; node < nodes; ++node) append_item(shape, ",", std::to_string(1 + random() % 3));
    const Topology topology = Topology::parse(shape);
    const int root = static_cast<int>(random() % topology.ranks());
    for (const TrafficPattern pattern : all_of_enum<TrafficPattern>()) {
      SCOPED_TRACE(fmt::format("{} on {}", name_of(pattern), shape));
      for (const Flows& flows : list_flows({pattern, root, random()}, topology, 2)) {
        EXPECT_THAT(std::set(flows.begin(), flows.end()), SizeIs(flows.size()));
        const NodeLinks links = links_of(flows, topology);
        EXPECT_THAT(links, SizeIs(pattern == all_pairs                      ? nodes * (nodes - 1)
                                  : pattern == bisection                    ? nodes / 2 * 2
                                  : pattern == incast || pattern == outcast ? nodes - 1
                                                                            : nodes));
        for (const auto& [from, to] : links) {
          EXPECT_NE(from, to);
          EXPECT_TRUE(pattern != incast || to == topology.node_of(root));
          EXPECT_TRUE(pattern != outcast || from == topology.node_of(root));
          EXPECT_TRUE(pattern != ring || to == (from + 1) % nodes);
          EXPECT_TRUE(pattern != bisection || links.contains({to, from}));
        }
      }
    }
  }
}

TEST(TrafficPatterns, ARandomRingIsOneRingThatFollowsItsSeed) {
  const Topology topology = Topology::parse("9");
  const auto ring = [&](std::uint64_t seed) {
    return list_flows({TrafficPattern::random_ring, 0, seed}, topology, 1).at(0);
  };
  EXPECT_EQ(ring(5), ring(5));
  EXPECT_NE(ring(5), ring(6));
  const Flows flows = ring(5);
  std::set<int> visited;
  for (std::size_t i = 0; i < flows.size(); ++i) {
    EXPECT_EQ(flows[i].to, flows[(i + 1) % flows.size()].from);
    visited.insert(flows[i].to);
  }
  EXPECT_THAT(visited, SizeIs(9));
}

TEST(TrafficPatterns, FourNodesAreSplitInAllThreeWaysWhateverTheSeed) {
  for (std::uint64_t seed = 0; seed < 50; ++seed) {
    const std::vector<Flows> splits = list_flows({.seed = seed}, Topology::parse("1,1,1,1"), 1);
    ASSERT_THAT(splits, SizeIs(3));
    EXPECT_THAT(splits[0], ElementsAre(Flow{0, 2}, Flow{1, 3}, Flow{2, 0}, Flow{3, 1}));
  }
}

TEST(TrafficPatterns, RefuseWhatCannotRun) {
  EXPECT_THROW(list_flows({}, Topology::parse("1"), 1), UsageError);
  EXPECT_THROW(list_flows({TrafficPattern::incast, 4}, Topology::parse("4"), 1), UsageError);
  EXPECT_THROW(list_flows({TrafficPattern::all_pairs}, Topology::parse("5000"), 1), UsageError);
}

}  // namespace
}  // namespace fabmark::bench
