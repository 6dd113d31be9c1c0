#include <fmt/core.h>
#include <gmock/gmock.h>

#include <set>

#include "bench/links/rounds.hpp"
#include "bench/links/survey.hpp"
#include "strict/strict.hpp"
#include "support/mpi.hpp"
#include "support/process.hpp"

namespace fabmark::test {
namespace {

using namespace results;
using namespace bench;

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;

TEST(Rounds, EveryTwoNodesMeetOnceAndNoneIsBookedTwice) {
  for (std::size_t nodes = 2; nodes <= 33; ++nodes) {
    std::set<LinkEnds> met;
    for (std::size_t round = 0; round < rounds_for(nodes); ++round) {
      std::set<std::size_t> busy;
      for (const LinkEnds pair : pairs_of_round(nodes, round)) {
        EXPECT_TRUE(pair.from < pair.to && pair.to < nodes && met.insert(pair).second);
        EXPECT_TRUE(busy.insert(pair.from).second && busy.insert(pair.to).second);
      }
    }
    EXPECT_EQ(met.size(), nodes * (nodes - 1) / 2);
  }
}

TEST(Survey, KeepsALinksBestFiguresAndAllItsWrongData) {
  const LinkEnds ends{0, 1};
  Survey survey({"a", "b"});
  survey.add({ends, std::nullopt, "no answer"}, false);
  EXPECT_TRUE(survey.matrix()[ends].unreachable);
  survey.add({ends, LinkFigures{{.p50_us = 5}, {.mb_per_s = 100, .wrong = 3}}}, true);
  survey.add({ends, LinkFigures{{.p50_us = 9}, {.mb_per_s = 900}}}, true);
  const LinkState& link = survey.matrix()[ends];
  EXPECT_EQ(std::tuple(link.unreachable, link.latency_us, link.mb_per_s, link.tries_alone),
            std::tuple(false, 5, 900, 2));
  EXPECT_EQ(survey.best().at(ends).figures->bandwidth.wrong, 3);
}

TEST(Links, MeasuresEachWayBetweenTheRanksOfOneMachine) {
  const Outcome outcome =
      run(mpirun(3) + "fabmark-links -S 4K -I 5 -v --one-at-a-time --threshold 100 --csv -");
  std::set<std::string> variants;
  for (const Row& row : outcome.rows()) {
    variants.insert(row.at("variant"));
    EXPECT_EQ(row.at("iterations"), "5");
    EXPECT_EQ(row.at("wrong"), "0");
    EXPECT_NEAR(row.number("mb_per_s") * row.number("elapsed_us") / row.number("total_bytes"), 1, 1e-6);
  }
  EXPECT_EQ(variants.size(), 12) << outcome;
  EXPECT_THAT(outcome.err, HasSubstr("A good link has"));
}

TEST(Links, ASampleIsSomeOfTheRounds) {
  EXPECT_EQ(run(mpirun(4) + "fabmark-links -I 3 --sample 1 --csv -").rows().size(), 8);
}

TEST(Links, OneRankIsRefused) {
  const Outcome outcome = run(mpirun(1) + "fabmark-links");
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, HasSubstr("at least two ranks"));
}

/// The shaped rate is so far below --expect, and that so far below any machine's, that load cannot matter.
Outcome on_four_hosts(const std::string& setup, const std::string& options = "") {
  return run(
      fmt::format("SETUP='{}' {}fabmark-links -S 128K --duration 0.02 --expect 10 --threshold 50 "
                  "--latency-factor 1e6 --json - {}",
                  setup, fake_nodes("1,2,1,1"), options));
}

TEST(Links, AHealthyClusterGetsNoName) {
  SKIP_WITHOUT_FAKE_NODES();
  const Outcome outcome = on_four_hosts("");
  EXPECT_EQ(outcome.status, 0) << outcome;
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("\"slow_nodes\": []"), HasSubstr("\"slow_links\": []")));
}

TEST(Links, NamesASlowNodeAndASlowDirectionAndDrawsThem) {
  SKIP_WITHOUT_FAKE_NODES();
  const TempDir folder;
  const Outcome outcome = on_four_hosts(
      "tc -n node3 qdisc add dev fab0 root tbf rate 16mbit burst 32kb latency 1s;"
      "tc -n node2 qdisc add dev fab0 root handle 1: htb;"
      "tc -n node2 class add dev fab0 parent 1: classid 1:1 htb rate 16mbit;"
      "tc -n node2 filter add dev fab0 parent 1: u32 match ip dst 10.77.0.4 flowid 1:1",
      "--csv " + folder / "links.csv");
  EXPECT_EQ(outcome.status, 1) << outcome;
  EXPECT_THAT(outcome.out, AllOf(HasSubstr(R"("slow_nodes": ["node3"])"),
                                 HasSubstr(R"("slow_links": [["node2", "node4"]])")))
      << outcome.err;
  EXPECT_THAT(run("fabmark-report -o - " + folder / "links.csv").out,
              AllOf(HasSubstr("slow node node3"), HasSubstr("node2 to node4: ")));
}

TEST(Links, ReportsACutPairAndMeasuresTheRest) {
  SKIP_WITHOUT_FAKE_NODES();
  const Outcome outcome =
      on_four_hosts("ip -n node2 route add blackhole 10.77.0.4; ip -n node4 route add blackhole 10.77.0.2");
  EXPECT_EQ(outcome.status, 1) << outcome;
  EXPECT_THAT(outcome.out,
              AllOf(HasSubstr("\"slow_nodes\": []"), HasSubstr(R"("slow_links": [["node2", "node4"]])")));
  EXPECT_THAT(outcome.err, HasSubstr("slow link node2 -> node4: unreachable"));
}

TEST(Links, NamesALinkThatCorruptsData) {
  const TempDir folder;
  const std::string links =
      "fabmark-links -S 8K -I 5 -v --threshold 100 --latency-factor 1e6 --json - --csv " + folder / "csv";
  const Outcome outcome =
      run(mpirun(1) + strict("STRICT_CORRUPT=2 STRICT_MIN_BYTES=8000") + links + " : -np 1 " + links);
  EXPECT_EQ(outcome.status, 1) << outcome;
  EXPECT_THAT(outcome.err,
              AllOf(ContainsRegex("wrong data on .*/0 -> .*/1: 1 bytes"), Not(HasSubstr("Nothing is slow"))));
  EXPECT_THAT(outcome.out, ContainsRegex(R"("wrong_links": \[\[".*/0", ".*/1"\]\])"));
  EXPECT_THAT(run("fabmark-report -o - " + folder / "csv").out, HasSubstr("wrong data on"));
}

TEST(Links, AFabricThatIsAllBelowExpectationBlamesNoNode) {
  SKIP_WITHOUT_FAKE_NODES();
  const TempDir folder;
  const Outcome outcome = on_four_hosts(
      "for n in 1 2 3 4; do tc -n node$n qdisc add dev fab0 root tbf rate 80mbit burst 32kb latency 1s; done",
      "--expect 100 --threshold 80 --csv " + folder / "csv");
  EXPECT_EQ(outcome.status, 1) << outcome;
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("\"slow_nodes\": []"), HasSubstr("\"below_expectation\": true")));
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("the whole fabric is below expectation"),
                                 HasSubstr("The limit applied is 20")));
  EXPECT_THAT(run("fabmark-report -o - " + folder / "csv").out,
              AllOf(HasSubstr("the whole fabric is below expectation"), HasSubstr("expected to have 100")));
}

TEST(Links, MachinesWithOneHostNameAreStillMachines) {
  SKIP_WITHOUT_FAKE_NODES();
  const Outcome outcome = run(fake_nodes("1,1,1") +
                              "sh -c 'hostname same; cat /proc/sys/kernel/random/uuid >/dev/shm/id; mount "
                              "--bind /dev/shm/id /proc/sys/kernel/random/boot_id; "
                              "exec fabmark-links -S 4K -I 3 --threshold 100 --latency-factor 1e6'");
  EXPECT_EQ(outcome.status, 0) << outcome;
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("on fab0"), HasSubstr("3 same/2"), HasSubstr("Nothing is slow")));
}

TEST(Links, ALinkThatFailsIsClosedInOrder) {
  const Outcome outcome = run(mpirun(2) + strict("STRICT_LIKE=verbs STRICT_FAIL=3 STRICT_MIN_BYTES=8000") +
                              "fabmark-links -S 8K -I 20 --timeout 1");
  EXPECT_EQ(outcome.status, 1) << outcome;
  EXPECT_THAT(outcome.err, Not(HasSubstr("strict provider")));
  EXPECT_THAT(outcome.out, HasSubstr("unreachable"));
}

Outcome on_two_rails(const std::string& setup, const std::string& options = "") {
  return run(
      fmt::format("RAILS=2 SETUP='{}' {}fabmark-links -S 64K --duration 0.02 --threshold 80 --latency-factor "
                  "1e6 --json - {}",
                  setup, fake_nodes("1,1,1"), options));
}

TEST(Links, JudgesEachRailByItsOwnStandardAndNamesNodeAndCard) {
  SKIP_WITHOUT_FAKE_NODES();
  const std::string shaped = "qdisc add dev fab{} root tbf burst 32kb latency 1s rate";
  const Outcome outcome =
      on_two_rails(fmt::format("for n in 1 2 3; do tc -n node$n {0} 200mbit; done; tc -n node2 {1} 8mbit",
                               fmt::format(fmt::runtime(shaped), 0), fmt::format(fmt::runtime(shaped), 1)));
  EXPECT_EQ(outcome.status, 1) << outcome;
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("slow node node2 on fab1, sending"),
                                 Not(ContainsRegex("slow (node|link)[^\n]* on fab0"))));
  EXPECT_THAT(outcome.out, HasSubstr(R"("slow_cards": [["node2", "fab1"]])"));
}

TEST(Links, ARailThatOneNodeLacksIsNamed) {
  SKIP_WITHOUT_FAKE_NODES();
  for (const char* node : {"node1", "node3"}) {
    const std::string down = fmt::format("ip -n {} link set fab1 down", node);
    EXPECT_THAT(on_two_rails(down, "").err,
                ContainsRegex(fmt::format("passed over fab1: rank . on {} lacks it", node)));
  }
  EXPECT_THAT(on_two_rails("ip -n node3 link set fab1 down", "-d fab0,fab1").err,
              ContainsRegex("rank 2 on node3: .* 'fab1'"));
}

}  // namespace
}  // namespace fabmark::test
