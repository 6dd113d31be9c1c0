// Several streams between two hosts, --rate, and fabmark-server.
#include <csignal>
#include <random>

#include "bench/p2p/harness.hpp"
#include "bench/p2p/loops/stopwatch.hpp"
#include "bench/p2p/stream_cores.hpp"
#include "bench/p2p/streams_trial.hpp"
#include "strict/strict.hpp"

namespace fabmark::test {
namespace {

using namespace bench;
using namespace std::chrono_literals;
using ::testing::ElementsAre;

TEST(Streams, EveryProgramChecksEveryStreamAndAddsThemUp) {
  for (const auto& [command, directions] : {std::pair{"fabmark-pingpong -p shm", 2},
                                            {"fabmark-bandwidth -p tcp -e msg --bidirectional", 2},
                                            {"fabmark-bandwidth -e dgram -W 2", 1},
                                            {"fabmark-rma -p tcp -o read", 1},
                                            {"fabmark-atomic -o sum -z uint64 --pattern window", 1}}) {
    const Row row =
        rows_of(fmt::format("{}{} --local --streams 3 -S 64 -I 10 -w 0 -v", strict(), command)).at(0);
    EXPECT_EQ(row.at("streams"), "3") << command;
    EXPECT_EQ(row.at("wrong"), "0") << command;
    EXPECT_EQ(row.number("total_bytes"), 3 * 10 * 64 * directions) << command;
    // The slowest stream ends last, so it has exactly its share of the one interval.
    EXPECT_NEAR(3 * row.number("min_stream_mb_per_s") / row.number("mb_per_s"), 1, 0.02) << command;
  }
}

TEST(Streams, WrongDataOnEachStreamIsCounted) {
  const Outcome outcome = run(strict("STRICT_CORRUPT=7 STRICT_MIN_BYTES=1024") +
                              "fabmark-bandwidth --local -n 2 -S 1K -I 8 -w 0 -W 4 -v --per-stream --csv -");
  EXPECT_THAT(outcome, AllOf(Ends(1, "wrong data"), Ends(1, "MB/sec  stream 1 on ")));
  EXPECT_EQ(outcome.rows().at(0).at("wrong"), "2");
}

TEST(Streams, AFailureOnOneStreamEndsAll) {
  EXPECT_THAT(run(strict("STRICT_FAIL=200 STRICT_MIN_BYTES=1024") +
                  "fabmark-bandwidth --local -p tcp -n 2 -S 1K -I 1000000000 --timeout 9999"),
              Ends(3, "Input/output error"));
}

TEST(Streams, AFrozenOrKilledServerEndsTheClient) {
  for (const auto& [signal, text] : {std::pair{SIGSTOP, "was silent for 1 s"}, {SIGKILL, "went away"}}) {
    const TempDir folder;
    const Server server("fabmark-bandwidth");
    Process client(server.client(fmt::format("fabmark-bandwidth -p tcp -n 2 --timeout {} {} --csv {}",
                                             signal == SIGSTOP ? 1 : 9999, endless, folder / "csv")));
    ASSERT_TRUE(gets_a_row(folder / "csv")) << client.err();
    server.signal(signal);
    EXPECT_THAT(client.wait(), Ends(3, text));
  }
}

// An upper bound, which no slow machine can break.
TEST(Streams, SpreadOverTheCardsAndNeverBeatTheirWires) {
  SKIP_WITHOUT_NAMESPACES();
  const std::string second_rail =
      "ip link add fab1 netns host1 type veth peer name fab1 netns host2; for n in 1 2; do "
      "ip -n host$n addr add 10.77.1.$n/24 dev fab1; ip -n host$n link set fab1 up; "
      "tc -n host$n qdisc add dev fab1 root tbf rate 100mbit burst 32kb latency 50ms; done; "
      "for n in 1 2; do until ip -n host$n link show fab1 | grep -q \"state UP\"; do sleep 0.02; done; done";
  for (const auto& [options, domain, rails, streams] : {std::tuple{"-n 3", "fab0", 1, "3"},
                                                        {"-d fab0,fab1", "fab0 fab1", 2, "2"},
                                                        {"-d fab1,fab0", "fab1 fab0", 2, "2"},
                                                        {"-d all -n 4", "fab0 fab1", 2, "4"}}) {
    const Outcome outcome =
        run(fmt::format("SETUP='{}' {}/scripts/shaped-link 100mbit fabmark-bandwidth "
                        "'fabmark-bandwidth {} -p tcp -S 4K -W 16 --duration 0.1 --csv - 10.77.0.1'",
                        second_rail, FABMARK_SOURCE_DIR, options));
    ASSERT_EQ(outcome.status, 0) << outcome;
    const Row row = outcome.rows().at(0);
    EXPECT_EQ(row.at("domain"), domain) << options;
    EXPECT_EQ(row.at("streams"), streams);
    constexpr int most_batches = 8;  // each of which starts with a full bucket
    EXPECT_LE(row.number("total_bytes"), rails * (12.5 * row.number("elapsed_us") + most_batches * 32768))
        << options;
  }
}

TEST(Streams, ASlowStreamGetsFewerIterationsAndNoiseGetsNone) {
  const std::vector<Totals> history{{.iterations = 100, .elapsed = 1s},
                                    {.iterations = 95, .elapsed = 1s},
                                    {.iterations = 100, .elapsed = 4s},
                                    {.iterations = 1, .elapsed = 1000s}};
  EXPECT_THAT(share_iterations(history, 192, 64), ElementsAre(192, 192, 48, 1));
  EXPECT_THAT(share_iterations(history, 64000, 64), ElementsAre(64000, 64000, 16000, 1));
  EXPECT_THAT(share_iterations(std::vector<Totals>(2), 7, 64), ElementsAre(7, 7));
}

TEST(StreamCores, NoCoreIsSharedWhileAnotherIsFreeAndNearOnesComeFirst) {
  std::mt19937 random(16);
  for (int trial = 0; trial < 200; ++trial) {
    const std::size_t sharers = 1 + random() % 4;
    const std::size_t streams = 1 + random() % 5;
    std::vector<cpu_set_t> cores;
    for (std::size_t core = 0, count = sharers * streams + random() % 4; core < count; ++core)
      cores.push_back(parse_cores(std::to_string(core)));
    cpu_set_t used{};
    for (std::size_t process = 0; process < sharers; ++process) {
      std::vector<cpu_set_t> taken;
      while (taken.size() < streams)
        taken.push_back(next_core(own_cores(cores, process, sharers), taken, cores[random() % cores.size()]));
      for (const cpu_set_t& core : taken) CPU_OR(&used, &used, &core);
    }
    EXPECT_EQ(CPU_COUNT(&used), sharers * streams);
  }
  const std::vector cores{parse_cores("0"), parse_cores("1"), parse_cores("2")};
  const cpu_set_t chosen = next_core(cores, {}, parse_cores("1,5-7"));
  EXPECT_TRUE(CPU_EQUAL(&chosen, &cores[1]));
}

TEST(Streams, BadOptionsAreNamed) {
  for (const auto& [options, text] : {std::pair{"--streams 0", "from 1 to 256"},
                                      {"--pin-core 3-1", "--pin-core"},
                                      {"--pin-core 1000", "core 1000 does not exist"},
                                      {"--rate 200MB", "not a rate in bit/s"},
                                      {"--rate 1M -S 0", "have no rate"},
                                      {"--rate 1k -S 1M", "due only every"},
                                      {"--pairs", "drop HOST or --local"},
                                      {"-n 4 -S 1M -W 8 --max-memory 20M", "--max-memory"}}) {
    EXPECT_THAT(run(fmt::format("fabmark-bandwidth --local {}", options)), Ends(2, text)) << options;
  }
}

TEST(Rate, AStallMakesEveryPingThatItHeldUpLate) {
  Histogram samples;
  Pacer pacer(16e3, 2);  // two bytes each millisecond
  Stopwatch watch(&samples, &pacer);
  const Clock::time_point start = Clock::time_point() + 1h;
  Clock::time_point now = start;
  watch.start(now);
  for (int ping = 0; ping < 100; ++ping) {
    now = std::max(now, pacer.book(2, now)) + (ping == 10 ? 60ms : 2us);
    watch.lap(2, now);
  }
  Totals totals;
  watch.set_times(totals);
  EXPECT_EQ(totals.elapsed, 100ms);
  EXPECT_DOUBLE_EQ(*samples.min_us(), 1);
  EXPECT_DOUBLE_EQ(*samples.max_us(), 30'000);
  EXPECT_GT(*samples.percentile_us(500), 4'000);  // without the due times, 99 of 100 would be 1 us
}

// A slow machine may miss the rate, and then says so, but none can exceed it.
TEST(Rate, IsNeverExceededAndCountsEveryStreamAndDirection) {
  for (const char* command : {"fabmark-pingpong", "fabmark-bandwidth -n 2 --bidirectional -v",
                              "fabmark-rma -o read", "fabmark-bandwidth -e dgram"}) {
    const Row row = rows_of(fmt::format("{} --local -S 1000 -I 20 -w 0 --rate 4M", command)).at(0);
    EXPECT_LE(row.number("mb_per_s"), 0.5001) << command;
    EXPECT_THAT(row.at("settings"), HasSubstr("rate=4000000"));
    EXPECT_EQ(row.number("mb_per_s") < 0.49, row.at("note").find("of --rate") != std::string::npos)
        << command;
  }
}

TEST(FabmarkServer, ServesEveryProgramAndKeepsItsTokenAndLimit) {
  Server server("env FABMARK_TOKEN=secret fabmark-server --max-memory 200M");
  for (const char* program : {"pingpong", "bandwidth -n 2", "rma", "atomic -o sum -z int64"}) {
    EXPECT_EQ(
        run(server.client(fmt::format("env FABMARK_TOKEN=secret fabmark-{} -S 8 -I 3", program))).status, 0)
        << program;
  }
  EXPECT_THAT(run(server.client("fabmark-rma -S 8")), Ends(2, "FABMARK_TOKEN"));
  EXPECT_THAT(run(server.client("env FABMARK_TOKEN=secret fabmark-rma -S 300M")), Ends(2, "--max-memory"));
  server.signal(SIGTERM);
  EXPECT_EQ(server.wait().status, 128 + SIGTERM);
}

}  // namespace
}  // namespace fabmark::test
