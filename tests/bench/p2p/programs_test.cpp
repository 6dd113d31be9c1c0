// The programs as a user runs them, on a good day and with wrong options.
#include <list>

#include "bench/p2p/harness.hpp"
#include "strict/strict.hpp"

namespace fabmark::test {
namespace {

TEST(Pingpong, RowsSayWhatWasTimedAndAddUp) {
  const std::vector<Row> rows = rows_of("fabmark-pingpong --local -S 0,4K -I 200 --burst 2 --tagged");
  ASSERT_THAT(rows, SizeIs(2));
  const Row& row = rows[1];
  EXPECT_EQ(row.at("provider"), "shm");
  EXPECT_EQ(row.at("variant"), "pingpong tagged burst=2");
  EXPECT_EQ(row.at("addresses"), "127.0.0.1 127.0.0.1");
  EXPECT_EQ(row.at("iterations"), "200");
  EXPECT_EQ(row.at("transfers"), "800");
  EXPECT_EQ(row.at("wrong"), "0");
  EXPECT_NEAR(row.number("mean_us") * 800 / row.number("elapsed_us"), 1, 1e-6);
  EXPECT_NEAR(row.number("mb_per_s") * row.number("mean_us"), 4096, 1e-3);
  EXPECT_LE(row.number("min_us"), row.number("mean_us"));
  EXPECT_GE(row.number("max_us"), row.number("mean_us"));
}

TEST(Pingpong, TakesFabtestsFlagsOnBothSides) {
  const std::string command =
      "fabmark-pingpong -p tcp -e msg -S 64 -I 5 -w 1 -v -k -b -E -j 16 -t counter -c yield -m";
  Server server(command);
  const Outcome client = run(fmt::format("{} -b={} -s 127.0.0.1 127.0.0.1", command, server.port));
  EXPECT_THAT(client.out, HasSubstr("- { xfer_size: 64, iterations: 5, total: 640,")) << client;
  EXPECT_EQ(server.wait().status, 0);
}

TEST(Pingpong, RunsOverIpv6) {
  if (read_file("/proc/net/if_inet6").find(" lo") == std::string::npos) GTEST_SKIP() << "no IPv6 loopback";
  EXPECT_EQ(rows_of("fabmark-pingpong --local -s ::1 -p tcp -S 8 -I 5").at(0).at("addresses"), "::1 ::1");
}

TEST(Pingpong, OnOneCoreSaysThatTimingsMeanNothing) {
  const Row row =
      rows_of(fmt::format("taskset -c {} fabmark-pingpong --local -S 8 -I 5", sched_getcpu())).at(0);
  EXPECT_THAT(row.at("note"), HasSubstr("not meaningful"));
  EXPECT_THAT(row.at("settings"), HasSubstr("wait=yield"));
}

TEST(Bandwidth, ASweepStopsAtTheEndpointsLimitButANamedSizeIsRefusedByBothSides) {
  const Outcome sweep = run("fabmark-bandwidth --local -p udp -e dgram -I 10 --csv -");
  EXPECT_THAT(sweep, Ends(0, "the sweep stops at the endpoint's limit of 1472 bytes"));
  EXPECT_EQ(sweep.rows().back().at("bytes"), "1024");

  Server server("fabmark-bandwidth");
  EXPECT_THAT(run(server.client("fabmark-bandwidth -p udp -e dgram -S 2K")), Ends(2, "limit of 1472 bytes"));
  EXPECT_THAT(server.wait(), Ends(2, "limit of 1472 bytes"));
}

TEST(Bandwidth, ASizeBeyond32BitsArrivesWhole) {
  if (std::getenv("FABMARK_BIG_TESTS") == nullptr)
    GTEST_SKIP() << "needs 4 GiB and 10 s: set FABMARK_BIG_TESTS";
  const Row row = rows_of("fabmark-bandwidth --local -S 2147483649 -W 1 -I 1 -w 0 -v").at(0);
  EXPECT_EQ(row.at("total_bytes"), "2147483649");
  EXPECT_EQ(row.at("wrong"), "0");
}

TEST(Rma, RowsCarryTheirCaveats) {
  const Row polled = rows_of("fabmark-rma --local --pattern poll -S 4K -I 50 -v").at(0);
  EXPECT_THAT(polled.at("note"), HasSubstr("includes checking"));
  EXPECT_LE(polled.number("early_markers"), 100);
  EXPECT_THAT(rows_of("fabmark-rma --local -o read --pattern latency -S 8 -I 5").at(0).at("note"),
              HasSubstr("whole round trip"));
}

TEST(Rma, APassiveServerOutlastsTheTimeout) {
  EXPECT_THAT(rows_of("fabmark-rma --local -o read -S 4K --duration 2.5 --timeout 2 -c yield"), SizeIs(1));
}

TEST(Atomic, AllListsWhatItSkips) {
  const std::vector<Row> rows = rows_of("fabmark-atomic --local -o band -I 3 -U");
  ASSERT_THAT(rows, SizeIs(2 * 16 * 2));
  EXPECT_EQ(rows[0].at("variant"), "base band latency");
  EXPECT_EQ(rows[0].at("dtype"), "int8");
  for (const Row& row : rows) {
    EXPECT_EQ(row.at("note").starts_with("skipped"), row.at("mean_us").empty());
    if (row.at("dtype") != "float") continue;
    EXPECT_EQ(row.at("note"), "skipped: band is not defined on float");
  }
}

TEST(Info, ListsWhatEachProviderRuns) {
  EXPECT_THAT(run("fabmark-info -p shm").out,
              ::testing::ContainsRegex("shm +rdm +4096 .* rma writedata atomic"));
  EXPECT_THAT(run("fabmark-info -p shm -e dgram"), Ends(2, "'shm' has no dgram endpoints"));
}

/// Starting a program is mostly sleeping, so they all start at once.
void expect_all(int status, const std::vector<std::pair<std::string, std::string>>& cases) {
  std::list<Process> processes;
  for (const auto& each : cases) processes.emplace_back(each.first);
  auto process = processes.begin();
  for (const auto& each : cases) EXPECT_THAT((process++)->wait(), Ends(status, each.second)) << each.first;
}

TEST(Options, AWrongOneIsNamed) {
  expect_all(2, {
                    {"fabmark-pingpong --local -S abc", "-S"},
                    {"fabmark-bandwidth --local -I -1", "-I"},
                    {"fabmark-rma --local -S 64:8", "runs backwards"},
                    {"fabmark-atomic --local -z int7", "'int7' is not one of"},
                    {"fabmark-atomic --local -o bxor -z float", "bxor is not defined on float"},
                    {"fabmark-bandwidth --local --pattern poll", "window|stream"},
                    {"fabmark-rma --local --pattern poll -S 0", "at least 1 byte"},
                    {"fabmark-rma --local -e dgram", "messages only"},
                    {"fabmark-pingpong --local 127.0.0.1", "either --local"},
                    {"fabmark-bandwidth --local -p shm -W 5000", "-W: the queues of shm hold at most"},
                    {"fabmark-pingpong --local -p shm -j 1M", "-j: shm injects at most"},
                    {"fabmark-pingpong --local -S 900G", "not enough memory"},
                    {"fabmark-pingpong -s 127.0.0.1 -B 0 -p nonesuch", "'nonesuch' is not available"},
                });
}

TEST(Checking, OneBitFlippedInFlightFailsTheRun) {
  const std::string fifth = strict("STRICT_CORRUPT=5 STRICT_MIN_BYTES=100");
  const std::string sized = " --local -c yield -S 1000 -I 10 -w 0 -W 4";
  const std::string wrong = "wrong data";
  expect_all(1, {
                    {strict("STRICT_CORRUPT=1") + "fabmark-pingpong" + sized, wrong},
                    {fifth + "fabmark-pingpong -v -p tcp" + sized, wrong},
                    {fifth + "fabmark-pingpong -v -p udp -e dgram" + sized, wrong},
                    {fifth + "fabmark-bandwidth -v" + sized, wrong},
                    {fifth + "fabmark-rma -v" + sized, wrong},
                    {fifth + "fabmark-rma -v -o read" + sized, wrong},
                    {fifth + "fabmark-rma -v --pattern poll" + sized, wrong},
                    {fifth + "fabmark-atomic -v -o sum -z int32" + sized, wrong},
                });
}

TEST(Checking, AFailedOperationIsNamed) {
  EXPECT_THAT(run(strict("STRICT_FAIL=3") + "fabmark-bandwidth --local -S 64K -I 10"),
              AllOf(Ends(3, "fi_send failed on shm with the server"), Ends(3, "during checking size 64k")));
}

}  // namespace
}  // namespace fabmark::test
