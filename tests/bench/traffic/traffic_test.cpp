#include <fmt/core.h>
#include <gmock/gmock.h>

#include "strict/strict.hpp"
#include "support/mpi.hpp"

namespace fabmark::test {
namespace {

using ::testing::ContainsRegex;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

TEST(Traffic, DeliversAndChecksExactlyTheMessagesThatAreCounted) {
  for (const auto& [options, streams] : {std::pair{"--pattern all-pairs -p tcp", 6},
                                         {"--pattern outcast --root 2 -W 3", 2},
                                         {"--pattern bisection", 2}}) {
    const Outcome outcome = run(
        fmt::format("{}{}fabmark-traffic {} -S 1,70001 -I 70 -w 0 -v --csv -", mpirun(3), strict(), options));
    ASSERT_EQ(outcome.status, 0) << outcome;
    EXPECT_THAT(column(outcome.rows(), "bytes"), ElementsAre("1", "70001"));
    for (const Row& row : outcome.rows()) {
      EXPECT_EQ(row.number("streams"), streams) << options;
      EXPECT_EQ(row.number("total_bytes"), streams * 70 * row.number("bytes")) << options;
      EXPECT_EQ(row.at("wrong"), "0");
    }
  }
}

TEST(Traffic, WrongDataFailsTheJobWithoutVerifyToo) {
  const std::string program = "fabmark-traffic --pattern ring -S 1K --duration 0.01 --csv -";
  const Outcome outcome = run(fmt::format("{0}{1} : -np 1 {2}{1}", mpirun(2), program,
                                          strict("STRICT_CORRUPT=1 STRICT_MIN_BYTES=1024")));
  EXPECT_EQ(outcome.status, 1) << outcome;
  EXPECT_EQ(outcome.rows().at(0).at("wrong"), "1");
}

TEST(Traffic, TheProbeAddsTwoRowsAndTheirRatio) {
  const Outcome outcome =
      run(mpirun(3) + strict() +
          "fabmark-traffic --pattern incast -S 4K --duration 0.05 --probe-latency --csv -");
  ASSERT_EQ(outcome.status, 0) << outcome;
  const std::vector<Row> rows = outcome.rows();
  EXPECT_THAT(column(rows, "variant"), ElementsAre("incast", "incast latency idle", "incast latency loaded"));
  EXPECT_THAT(column(rows, "bytes"), ElementsAre("4096", "8", "8"));
  EXPECT_GE(rows[2].number("p99_us"), rows[2].number("p50_us"));
  EXPECT_THAT(outcome.err, ContainsRegex("latency rose by: median [0-9.]+x .* p99 [0-9.]+x"));
}

// Nodes 1 and 3 reach 2 and 4 only at 8 Mbit/s, which no machine is too slow for.
TEST(Traffic, BisectionFindsANarrowLinkBetweenTwoSwitches) {
  SKIP_WITHOUT_FAKE_NODES();
  const std::string two_switches =
      "ip link add far up type bridge; ip link add near-end master br0 up type veth peer name far-end; "
      "ip link set far-end master far up; ip link set port2 master far; ip link set port4 master far; "
      "for end in near-end far-end; do tc qdisc add dev $end root tbf rate 8mbit burst 4kb latency 50ms; "
      "done";
  const Outcome outcome = run(fmt::format("SETUP='{}' {}fabmark-traffic -S 2K -W 4 --duration 0.1 --csv -",
                                          two_switches, fake_nodes("1,1,1,1")));
  ASSERT_EQ(outcome.status, 0) << outcome;
  const Row row = outcome.rows().at(0);
  EXPECT_GT(row.number("total_bytes"), 0);
  EXPECT_LE(row.number("total_bytes"), 2 * (row.number("elapsed_us") + 4096));
  EXPECT_THAT(row.at("note"), ContainsRegex("the worst of 3 splits: ranks (0-1 2-3|0-3 1-2)"));
  EXPECT_THAT(row.at("settings"), HasSubstr("seed=1"));
}

// One message takes 16 ms on these links, and so longer than an interval.
TEST(Traffic, ShortIntervalsHaveRatesAndSamples) {
  SKIP_WITHOUT_FAKE_NODES();
  const TempDir folder;
  const Outcome outcome = run(fmt::format(
      "SETUP='for n in 1 2; do tc -n node$n qdisc add dev fab0 root tbf rate 32mbit burst 8kb latency 50ms; "
      "done' "
      "{}fabmark-traffic --pattern ring -S 64K -W 12 --duration 0.2 --interval 0.005 --csv - --samples {}",
      fake_nodes("1,1"), folder / "samples"));
  ASSERT_EQ(outcome.status, 0) << outcome;
  const std::vector<Row> rows = outcome.rows();
  for (const Row& row : rows) {
    EXPECT_GT(row.number("min_stream_mb_per_s"), 0);
    EXPECT_LE(row.number("total_bytes"), 2 * (4 * row.number("elapsed_us") + 8192));
    EXPECT_THAT(row.at("note"), HasSubstr("an interval lasts for at least 8 messages"));
  }
  EXPECT_GE(parse_csv(read_file(folder / "samples")).size(), 2 * (rows.size() - 1));
}

TEST(Traffic, ALinkThatDiesEndsTheJobAndIsNamed) {
  SKIP_WITHOUT_FAKE_NODES();
  if (run("unshare --net nft add table inet t").status != 0) GTEST_SKIP() << "needs nftables";
  const std::string cut =
      "ip netns exec node3 nft \"add table inet t; add chain inet t c { type filter hook input priority 0; "
      "}; "
      "add rule inet t c ip saddr 10.77.0.2 meta length gt 1000 quota over 300 kbytes drop\"";
  const Outcome outcome =
      run(fmt::format("SETUP='{}' {}fabmark-traffic --pattern ring -S 4K -w 999 -I 999 --timeout 2", cut,
                      fake_nodes("1,1,1")));
  EXPECT_EQ(outcome.status, 3) << outcome;
  // Which end is left waiting depends on the packet at which the link dies.
  EXPECT_THAT(outcome.err, ::testing::AnyOf(HasSubstr("rank 2 on node3 waits for rank 1 on node2"),
                                            HasSubstr("rank 1 on node2 waits for rank 2 on node3")));
}

}  // namespace
}  // namespace fabmark::test
