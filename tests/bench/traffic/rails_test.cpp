// What the programs say when one of two rails is slow or dies.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include "support/mpi.hpp"

namespace fabmark::test {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;

/// Runs `command` on two nodes whose rails fab0 and fab1 have these rates. Their cards all report 10 Gbit/s.
Outcome on_rails(const char* first, const char* second, const std::string& command,
                 const std::string& setup = "") {
  return run(
      fmt::format("RAILS=2 SETUP='for n in 1 2; do tc -n node$n qdisc add dev fab0 {0} {1}; tc -n node$n "
                  "qdisc add dev fab1 {0} {2}; done; {3}' {4}{5}",
                  "root tbf burst 16kb latency 50ms rate", first, second, setup, fake_nodes("1,1"), command));
}

const std::string links = "fabmark-links -S 16K --duration 0.02 --threshold 75 --latency-factor 1e6 ";

TEST(Rails, LinksNamesOneThatIsSlowBesideItsSibling) {
  SKIP_WITHOUT_FAKE_NODES();
  const TempDir folder;
  const Outcome outcome = on_rails("4gbit", "4mbit", links + "--json - --csv " + folder / "csv");
  EXPECT_EQ(outcome.status, 1) << outcome;
  EXPECT_THAT(outcome.err, ContainsRegex("slow rail fab1: .* on cards of 10 Gbit/s, where fab0 has"));
  EXPECT_THAT(outcome.out, HasSubstr(R"("slow_rails": ["fab1"])"));
  for (const Row& row : parse_csv(read_file(folder / "csv"))) {
    const bool slow = row.at("domain") == "fab1" && row.at("metric") == "mb_per_s";
    EXPECT_EQ(row.at("findings").find("slow-rail") != std::string::npos, slow);
    EXPECT_NEAR(row.number("limit_us"), row.number("bytes") / 1250, 1e-6);
  }
}

TEST(Rails, LinksAllowsForCardsThatReportLess) {
  SKIP_WITHOUT_FAKE_NODES();
  const std::string report_less =
      "sh -c 'echo 4 >/dev/shm/speed; mount --bind /dev/shm/speed /sys/class/net/fab1/speed; exec ";
  const Outcome outcome = on_rails("4gbit", "4mbit", report_less + links + "--json -'");
  EXPECT_THAT(outcome.out, HasSubstr(R"("slow_rails": [])")) << outcome;
}

TEST(Rails, ACollectiveSaysWhichOneHoldsItBack) {
  SKIP_WITHOUT_FAKE_NODES();
  const Outcome outcome =
      on_rails("4gbit", "80mbit", "fabmark-allreduce -S 64K -I 2 -d all --backend hybrid,mpi --csv -");
  ASSERT_EQ(outcome.status, 0) << outcome;
  const std::vector<Row> rows = outcome.rows();
  EXPECT_THAT(rows.at(0).at("note"), HasSubstr("slow rail fab1 holds the collective back"));
  EXPECT_THAT(rows.at(0).at("caveats"), HasSubstr("slow-rail"));
  EXPECT_THAT(rows.at(1).at("caveats"), Not(HasSubstr("slow-rail"))) << "MPI uses no rail";
}

// The runs are endless, and fab1 dies once it has carried 2 MB.
TEST(Rails, OneThatDiesEndsTheJobAndIsNamed) {
  SKIP_WITHOUT_FAKE_NODES();
  if (run("unshare --net nft add table inet t").status != 0) GTEST_SKIP() << "needs nftables";
  const std::string cut =
      "ip netns exec node2 nft \"add table inet t; add chain inet t c { type filter hook input priority 0; "
      "}; "
      "add rule inet t c iifname fab1 quota over 2 mbytes drop\"";
  for (const char* program : {"allreduce --backend hybrid", "traffic --pattern ring", "bandwidth --pairs"}) {
    const Outcome outcome = on_rails(
        "400mbit", "400mbit",
        fmt::format("fabmark-{} -d all -S 256K -w 0 --duration 1000 --timeout 1 --csv -", program), cut);
    EXPECT_EQ(outcome.status, 3) << outcome;
    EXPECT_THAT(outcome.err,
                AllOf(ContainsRegex("(over|packets on) fab1"), Not(ContainsRegex("(over|packets on) fab0"))));
    EXPECT_EQ(outcome.out, "") << program;
  }
}

}  // namespace
}  // namespace fabmark::test
