#include <gtest/gtest.h>

#include "coll/checker/full_nodes.hpp"
#include "support/sanitizers.hpp"

namespace fabmark::coll {
namespace {

TEST(FullNodes, KeepTheBoundsOnWritersReadersSocketsAndScratch) {
  for (const char* text : {full_nodes[0], full_nodes[1], full_nodes[2], "48", "96"}) {
    const auto topology = topo::Topology::parse(text);
    if (test::sanitized && topology.ranks() > 48) continue;
    for (const Collective collective : counted_collectives) {
      for (const CountedCase& each : {CountedCase{collective, 1000},
                                      {collective, 65'536, DataType::bf16},
                                      {collective, 2'000'003, DataType::fp32, true},
                                      {collective, 2'000'003, DataType::bf16, false, false}}) {
        SCOPED_TRACE(
            fmt::format("{} of {} {} on {}", name_of(collective), each.count, name_of(each.type), text));
        const NodeCounts counts = each.counts_on(topology);
        EXPECT_EQ(counts.lines_with_two_writers, 0);
        EXPECT_LE(counts.most_flag_readers, 16);
        EXPECT_LE(counts.between_sockets, 2 * each.least_between_sockets(topology));
        EXPECT_LE(counts.scratch_bytes, 4 * MiB);
      }
    }
  }
}

TEST(FullNodes, AShortAllreduceHasFewReadersToo) {
  for (const char* text : full_nodes)
    EXPECT_LE(
        (CountedCase{Collective::allreduce, 2}.counts_on(topo::Topology::parse(text)).most_flag_readers), 16);
}

TEST(NodeCounts, ShowWhatAFlatAlgorithmCosts) {
  const auto topology = topo::Topology::parse("2:2/4+8,4");
  const NodeCounts counts =
      CountedCase{.collective = Collective::broadcast, .count = 1000, .algorithm = Algorithm::mesh}.counts_on(
          topology);
  EXPECT_EQ(counts.between_nodes, 4 * 4000);
  EXPECT_EQ(counts.between_sockets, 8 * 4000);
  EXPECT_EQ(counts.between_numa_nodes, 4 * 4000);
  EXPECT_EQ(counts.between_caches, 0);
  EXPECT_EQ(counts.most_flag_readers, 15);
}

TEST(NodeCounts, FindPushesThatMeetInsideALine) {
  const auto topology = topo::Topology::parse("3");
  Lowering lowering =
      plan_by_rule({Collective::add_first}, {Collective::add_first, 1001, 1001}, topology, true);
  EXPECT_EQ(count_instructions(lowering, topology).lines_with_two_writers, 0);
  lowering.strategy.pulls = false;
  EXPECT_EQ(count_instructions(lowering, topology).lines_with_two_writers, 3 * 2);
}

}  // namespace
}  // namespace fabmark::coll
