// The automatic reductions have one order of summation for each topology.
#include <gtest/gtest.h>

#include <random>

#include "coll/algorithms/catalog.hpp"
#include "coll/checker/checker.hpp"
#include "coll/tuning/tuning.hpp"
#include "support/sanitizers.hpp"

namespace fabmark::coll {
namespace {

/// Adds the orders of this problem's sums to `orders`, and returns their most roundings.
unsigned add_orders(Problem problem, const topo::Topology& topology, std::set<std::uint32_t>& orders,
                    Algorithm algorithm = Algorithm::automatic) {
  problem.length = problem.count;
  if (algorithm == Algorithm::automatic)
    algorithm =
        choose_algorithm(problem, topology, problem.shared_memory ? Backend::hybrid : Backend::fabric);
  CheckReport report = check([&](Task& task) { return steps_of(task, algorithm); }, problem, topology);
  EXPECT_EQ(report.fault, "");
  orders.merge(report.orders);
  return report.roundings;
}

TEST(Order, DependsOnlyOnTheTopology) {
  std::mt19937 random(5);
  for (int ranks = 3; ranks <= 130; ranks += test::sanitized || ranks > 48 ? 20 : 1) {
    std::vector<topo::Topology::Position> positions(static_cast<std::size_t>(ranks));
    const int nodes = std::array{1, 1, 2, 5, 20}[random() % 5];
    const auto below = [&](int limit) { return static_cast<int>(random() % limit); };
    for (auto& position : positions)
      position = {below(nodes), below(2), below(1 + ranks % 2), below(1 + ranks % 3)};
    const topo::Topology topology(positions);
    for (const bool widens : {false, true}) {
      std::set<std::uint32_t> orders;
      for (int round = 0; round < 12; ++round) {
        const Collective collective =
            std::array{Collective::allreduce, Collective::reduce, Collective::reduce_scatter}[round % 3];
        const unsigned roundings =
            add_orders({.collective = collective,
                        .count = 1 + random() % (collective == Collective::reduce_scatter ? 2 : 150),
                        .element_size = std::size_t{2} << random() % 12,
                        .root = below(ranks),
                        .in_place = below(2) == 0,
                        .widens = widens,
                        .shared_memory = below(2) == 0,
                        .ignores_caches = below(2) == 0},
                       topology, orders);
        EXPECT_TRUE(!widens || roundings <= (topology.nodes() > 1 ? 2U : 1U))
            << roundings << " on " << topology.text();
      }
      EXPECT_EQ(orders.size(), 1) << topology.text();
    }
  }
}

TEST(Order, IsOneFor4096Ranks) {
  if (test::sanitized) GTEST_SKIP() << "a sanitizer multiplies the time and the memory";
  std::vector<topo::Topology::Position> positions(4096);
  for (int rank = 0; rank < 4096; ++rank) positions[rank] = {rank / 60, rank % 60 / 32, 0, rank % 60 / 8};
  const topo::Topology topology(positions);
  std::set<std::uint32_t> orders;
  for (const Problem& problem :
       {Problem{.collective = Collective::allreduce, .count = 1, .element_size = 2},
        {.collective = Collective::allreduce, .count = 999, .element_size = 64 * KiB},
        {.collective = Collective::reduce, .count = 99, .element_size = 64 * KiB, .root = 77},
        {.collective = Collective::reduce_scatter, .count = 1, .element_size = 2}}) {
    Problem wide = problem;
    wide.widens = true;
    EXPECT_EQ(add_orders(wide, topology, orders), 2);
  }
  EXPECT_EQ(orders.size(), 1);
}

TEST(Order, OfARingDependsOnTheElement) {
  std::set<std::uint32_t> orders;
  const Problem problem{.collective = Collective::allreduce, .count = 5, .element_size = KiB, .widens = true};
  EXPECT_EQ(add_orders(problem, topo::Topology::parse("5"), orders, Algorithm::ring), 4);
  EXPECT_EQ(orders.size(), 5);
}

}  // namespace
}  // namespace fabmark::coll
