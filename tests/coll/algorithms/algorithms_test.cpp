#include <sys/resource.h>

#include <algorithm>
#include <array>
#include <random>
#include <set>

#include "coll/algorithms/catalog.hpp"
#include "coll/checker/checker.hpp"
#include "coll/random_counts.hpp"
#include "coll/tuning/tuning.hpp"
#include "support/errors.hpp"
#include "support/sanitizers.hpp"

namespace fabmark::coll {
namespace {

using namespace topo;

CheckReport check_algorithm(Algorithm algorithm, const Problem& problem, const Topology& topology,
                            Conditions conditions = {}) {
  return check([algorithm](Task& task) { return steps_of(task, algorithm); }, problem, topology, conditions);
}

/// Unequal nodes and sockets, with the ranks scattered over them.
Topology random_topology(int ranks, std::mt19937& random) {
  const auto nodes = 1 + random() % static_cast<unsigned>(std::min(ranks, 9));
  const auto sockets = 1 + random() % 3;
  std::vector<Topology::Position> positions(static_cast<std::size_t>(ranks));
  for (auto& position : positions)
    position = {static_cast<int>(random() % nodes), static_cast<int>(random() % sockets)};
  return Topology(positions);
}

class EveryAlgorithm : public ::testing::TestWithParam<Collective> {};

TEST_P(EveryAlgorithm, IsRightFor1To65RanksAndAwkwardCounts) {
  std::mt19937 random(7);
  for (int ranks = 1; ranks <= 65; ranks += test::sanitized && ranks > 9 ? 14 : 1) {
    const auto p = static_cast<std::size_t>(ranks);
    for (const std::size_t count : {std::size_t{0}, std::size_t{1}, p - 1, p, p + 1}) {
      const Topology topology = random_topology(ranks, random);
      for (const Algorithm algorithm : algorithms_of(GetParam())) {
        // Large elements bring in the slices and the algorithms that are meant for large tiles.
        Problem problem{.collective = GetParam(),
                        .count = count,
                        .length = random() % 4 == 0 ? (count + 1) / 2 : count,
                        .element_size = std::array<std::size_t, 3>{4, 4 * KiB, MiB}[random() % 3],
                        .root = static_cast<int>(random() % p),
                        .in_place = random() % 2 == 0,
                        .fuses_sends = random() % 2 == 0,
                        .packed = GetParam() == Collective::allreduce && random() % 4 == 0};
        problem.averages = reduces(GetParam()) && random() % 2 == 0;
        problem.widens = reduces(GetParam()) && count % 2 == 0;
        const Conditions conditions{random() % 2 == 0 ? Arrival::late : Arrival::early,
                                    static_cast<std::uint32_t>(random() % 8)};
        ASSERT_EQ(check_algorithm(algorithm, problem, topology, conditions).fault, "")
            << name_of(algorithm) << " on " << topology.text() << " with " << problem.length << " of "
            << count << (problem.in_place ? " in place" : "");
      }
      if (GetParam() == Collective::barrier) break;
    }
  }
}

TEST_P(EveryAlgorithm, IsRightOnSmallTopologiesHoweverMessagesAreTimed) {
  for (const char* text : {"2", "3", "1,1,1,1", "3,1", "2+1,1", "2+2,3+1", "7,8", "2,2,2", "1,3,1,2"}) {
    const Topology topology = Topology::parse(text);
    for (const Algorithm algorithm : algorithms_of(GetParam())) {
      for (std::uint32_t variant = 0; variant < 64; ++variant) {
        const Problem problem{.collective = GetParam(),
                              .count = 17,
                              .length = 17,
                              .element_size = variant < 32 ? 2 * KiB : MiB,
                              .in_place = variant % 2 == 0};
        const Conditions conditions{variant / 2 % 2 == 0 ? Arrival::late : Arrival::early, variant / 4};
        ASSERT_EQ(check_algorithm(algorithm, problem, topology, conditions).fault, "")
            << name_of(algorithm) << " on " << text << ", variant " << variant;
      }
    }
  }
}

TEST(UnevenCounts, EveryAlgorithmIsRightWithZerosToo) {
  std::mt19937 random(13);
  for (const Collective collective : test::uneven_collectives) {
    for (int round = 0; round < (test::sanitized ? 30 : 200); ++round) {
      const Topology topology = random_topology(1 + static_cast<int>(random() % 24), random);
      const auto [counts, longest] = test::random_counts(collective, topology.ranks(), 9, random);
      const Problem problem{.collective = collective,
                            .count = longest,
                            .length = random() % 2 == 0 ? (longest + 1) / 2 : longest,
                            .element_size = random() % 2 == 0 ? 4 : MiB,
                            .root = static_cast<int>(random() % topology.ranks()),
                            .in_place = collective != Collective::alltoall && random() % 2 == 0,
                            .averages = reduces(collective) && random() % 2 == 0,
                            .counts = counts.get()};
      for (const Algorithm algorithm : algorithms_of(collective, true)) {
        const Conditions conditions{random() % 2 == 0 ? Arrival::late : Arrival::early,
                                    static_cast<std::uint32_t>(random() % 8)};
        ASSERT_EQ(check_algorithm(algorithm, problem, topology, conditions).fault, "")
            << name_of(collective) << " by " << name_of(algorithm) << " in round " << round;
      }
    }
  }
}

TEST_P(EveryAlgorithm, IsAmongThoseChosenAutomatically) {
  std::mt19937 random(11);
  for (int round = 0; round < 200; ++round) {
    const Topology topology = random_topology(1 + static_cast<int>(random() % 40), random);
    const Problem problem{.collective = GetParam(), .count = std::size_t{1} << random() % 28};
    const Algorithm chosen =
        choose_algorithm(problem, topology, round % 2 == 0 ? Backend::hybrid : Backend::fabric);
    EXPECT_THAT(algorithms_of(GetParam()), ::testing::Contains(chosen));
  }
}

INSTANTIATE_TEST_SUITE_P(Collectives, EveryAlgorithm, ::testing::ValuesIn(all_of_enum<Collective>()),
                         [](const auto& each) {
                           std::string name(name_of(each.param));
                           std::replace(name.begin(), name.end(), '-', '_');
                           return name;
                         });

TEST(Scale, EveryAlgorithmIsRightFor4096RanksWithin2GiB) {
  if (test::sanitized) GTEST_SKIP() << "a sanitizer multiplies the time and the memory";
  constexpr int ranks = 4096;
  std::vector<Topology::Position> positions(ranks);
  for (int rank = 0; rank < ranks; ++rank) positions[rank] = {rank / 60, rank % 60 / 32};
  const Topology topology(positions);
  // `ring` and `mesh` treat all ranks alike, and their messages grow with the square of the ranks.
  const Topology quarter{std::span{positions}.first(ranks / 4)};

  // Allgather and gather-first send the same messages as add-first.
  for (const Collective collective :
       {Collective::add_first, Collective::allreduce, Collective::reduce_scatter, Collective::broadcast,
        Collective::alltoall, Collective::barrier, Collective::reduce, Collective::gather,
        Collective::scatter}) {
    for (const Algorithm algorithm : algorithms_of(collective)) {
      if (reduces(collective) && algorithm == Algorithm::hierarchical) continue;  // order_test.cpp has these
      std::size_t count = 1;
      if (collective == Collective::allreduce)
        count = algorithm == Algorithm::recursive_doubling ? 64 : ranks;
      if (collective == Collective::reduce) count = ranks / 4;
      const Problem problem{
          .collective = collective, .count = count, .length = count, .element_size = 64, .root = 77};
      const bool is_flat = algorithm == Algorithm::ring || algorithm == Algorithm::mesh;
      EXPECT_EQ(check_algorithm(algorithm, problem, is_flat ? quarter : topology).fault, "")
          << name_of(collective) << " " << name_of(algorithm);
    }
  }
  std::mt19937 random(17);
  for (const Collective collective : {Collective::gather, Collective::scatter, Collective::allgather}) {
    const auto [counts, longest] = test::random_counts(collective, ranks, 1, random);
    const Problem problem{
        .collective = collective, .count = longest, .length = longest, .counts = counts.get()};
    EXPECT_EQ(check_algorithm(Algorithm::node_aware, problem, topology).fault, "") << name_of(collective);
  }
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  EXPECT_LT(usage.ru_maxrss, 2 << 20);
}

TEST(NodeAware, SendsEachBlockToEachOtherNodeOnce) {
  const Problem problem{.collective = Collective::allgather, .count = 10, .length = 10};
  const Topology topology = Topology::parse("2,1,3");
  EXPECT_EQ(check_algorithm(Algorithm::node_aware, problem, topology).elements_between_nodes, 6 * 2 * 10);
  EXPECT_EQ(check_algorithm(Algorithm::mesh, problem, topology).elements_between_nodes,
            (2 * 4 + 5 + 3 * 3) * 10);
}

TEST(NodeAware, ReducesEachBlockBeforeItLeavesANode) {
  const Topology topology = Topology::parse("2,1,3");
  for (const std::size_t element_size : {std::size_t{4}, MiB}) {
    const Problem problem{
        .collective = Collective::reduce_scatter, .count = 10, .length = 10, .element_size = element_size};
    EXPECT_EQ(check_algorithm(Algorithm::node_aware, problem, topology).elements_between_nodes, 6 * 2 * 10);
  }
}

/// The other nodes to which the ranks of a node send.
std::set<int> nodes_reached(const Problem& problem, const Topology& topology, int node) {
  std::set<int> nodes;
  for (const int rank : topology.node(node)) {
    Task task(problem, topology, rank);
    Steps steps = steps_of(task, choose_algorithm(problem, topology, Backend::hybrid));
    while (const Step* step = steps.next()) {
      if (step->sends()) nodes.insert(topology.node_of(step->peer));
    }
  }
  nodes.erase(node);
  return nodes;
}

TEST(BetweenNodes, LargeBlocksGoOnlyToTheNextNodeAndSmallOnesToSeveral) {
  for (const char* text : {"1,1,1,1", "2,2,2,2", "3,1,2,1,2"}) {
    const Topology topology = Topology::parse(text);
    for (const Collective collective : {Collective::add_first, Collective::broadcast}) {
      SCOPED_TRACE(fmt::format("{} on {}", name_of(collective), text));
      EXPECT_EQ(nodes_reached({collective, MiB, MiB}, topology, 0), std::set{1});
      EXPECT_GT(nodes_reached({collective, 512, 512}, topology, 0).size(), 1);
    }
  }
}

TEST(BetweenNodes, AnAlltoallSendsLargeBlocksToOnePeerAtATime) {
  const auto sends_before_a_receive = [](const char* text, std::size_t bytes) {
    const Topology topology = Topology::parse(text);
    Task task({Collective::alltoall, bytes / 4, bytes / 4}, topology, 0);
    Steps steps = steps_of(task, Algorithm::mesh);
    int sends = 0;
    for (const Step* step = steps.next(); !step->receives(); step = steps.next())
      sends += step->sends() ? 1 : 0;
    return sends;
  };
  EXPECT_EQ(sends_before_a_receive("2,2,2", MiB), 1);
  EXPECT_EQ(sends_before_a_receive("2,2,2", 256 * KiB), 2);
  EXPECT_EQ(sends_before_a_receive("2,2,2", KiB), 5);
  EXPECT_EQ(sends_before_a_receive("6", MiB), 5);
}

TEST(BetweenNodes, AnAlltoallOfTwoFullNodesSendsOneMessageToEachRank) {
  const Topology topology = Topology::parse("64,64");
  const Problem problem{.collective = Collective::alltoall, .count = 256, .length = 256};
  int messages = 0;
  for (const int rank : topology.node(0)) {
    Task task(problem, topology, rank);
    Steps steps = steps_of(task, choose_algorithm(problem, topology, Backend::hybrid));
    while (const Step* step = steps.next())
      messages += step->sends() && topology.node_of(step->peer) == 1 ? 1 : 0;
  }
  EXPECT_EQ(messages, 64);
}

TEST(BetweenNodes, SmallBlocksOfAnAlltoallTakeFewMessages) {
  const Topology topology(std::vector<Topology::Position>(100, {0, 0}));
  const Problem problem{.collective = Collective::alltoall, .count = 2, .length = 2};
  const CheckReport found =
      check_algorithm(choose_algorithm(problem, topology, Backend::fabric), problem, topology);
  EXPECT_EQ(found.messages, 18);
  EXPECT_EQ(found.rounds, 2);
}

TEST(Catalog, NamesTheAlgorithmsThatACollectiveHas) {
  EXPECT_FAILS(UsageError, require_algorithm(Collective::add_first, Algorithm::knomial),
               "ring, bruck, mesh, node-aware");
}

}  // namespace
}  // namespace fabmark::coll
