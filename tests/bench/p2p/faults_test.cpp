// What happens when a side dies, freezes or runs out of something.
#include <nlohmann/json.hpp>

#include <csignal>
#include <thread>

#include "bench/p2p/harness.hpp"
#include "bootstrap/socket.hpp"
#include "strict/strict.hpp"
#include "support/chatter.hpp"

namespace fabmark::test {
namespace {

using namespace bootstrap;

/// A server and a client in the middle of a long sweep.
struct Running {
  Running(const std::string& program, const std::string& options)
      : server(program),
        client(
            server.client(fmt::format("{} {} {} --csv {} --json {}", program, options, endless, csv, json))) {
    EXPECT_TRUE(gets_a_row(csv)) << client.err();
  }

  void expect_tidy_end() const {
    const std::size_t rows = parse_csv(read_file(csv)).size();
    EXPECT_GE(rows, 1);
    EXPECT_EQ(nlohmann::json::parse(read_file(json)).at("results").size(), rows);
    EXPECT_FALSE(left_shared_memory(server.pid()) || left_shared_memory(client.pid()));
  }

  TempDir folder;
  std::string csv = folder / "rows.csv";
  std::string json = folder / "rows.json";
  Server server;
  Process client;
};

class Faults : public ::testing::TestWithParam<std::string> {
 protected:
  static std::string provider(const std::string& more = "") {
    return fmt::format("-p {} {}", GetParam(), more);
  }
};

// A timeout far beyond the tests' patience shows that a death is noticed, not waited out.
TEST_P(Faults, AKilledServerEndsTheClient) {
  Running both("fabmark-pingpong", provider("--timeout 9999"));
  both.server.signal(SIGKILL);
  EXPECT_THAT(
      both.client.wait(),
      AllOf(Ends(3, fmt::format("(127.0.0.1:{}) went away during", both.server.port)), Ends(3, " size ")));
  both.expect_tidy_end();
}

TEST_P(Faults, AKilledClientEndsAPassiveServer) {
  Running both("fabmark-rma", provider("-o read --timeout 9999"));
  both.client.signal(SIGKILL);
  EXPECT_THAT(both.server.wait(), AllOf(Ends(3, "the client "), Ends(3, "went away during")));
  EXPECT_FALSE(left_shared_memory(both.client.pid()));
}

TEST_P(Faults, AFrozenServerEndsTheClient) {
  Running both("fabmark-bandwidth", provider("--timeout 2 -c sread"));
  both.server.signal(SIGSTOP);
  EXPECT_THAT(both.client.wait(), Ends(3, "was silent for 2 s during"));
  both.expect_tidy_end();
}

TEST_P(Faults, AFrozenClientEndsTheServer) {
  Running both("fabmark-atomic", provider("--timeout 2 -o sum -z uint8 -c yield"));
  both.client.signal(SIGSTOP);
  EXPECT_THAT(both.server.wait(), Ends(3, "was silent for 2 s during"));
}

TEST_P(Faults, CtrlCKeepsTheRowsAndEndsBothSides) {
  Running both("fabmark-bandwidth", provider("--timeout 9999"));
  both.client.signal(SIGINT);
  EXPECT_THAT(both.client.wait(), Ends(130, "ended by SIGINT"));
  EXPECT_THAT(both.server.wait(), Ends(3, "went away"));
  both.expect_tidy_end();
}

INSTANTIATE_TEST_SUITE_P(On, Faults, ::testing::Values("shm", "tcp"),
                         [](const auto& name) { return name.param; });

pid_t only_child_of(pid_t parent) {
  return std::stoi(read_file(fmt::format("/proc/{0}/task/{0}/children", parent)));
}

bool has_ended(pid_t pid) { return read_file(fmt::format("/proc/{}/maps", pid)).empty(); }

TEST(Local, TheServerSideNeverOutlivesTheProgram) {
  for (const int signal : {SIGTERM, SIGKILL}) {
    const TempDir folder;
    Process local(
        fmt::format("exec fabmark-pingpong --local --timeout 9999 {} --csv {}", endless, folder / "csv"));
    ASSERT_TRUE(gets_a_row(folder / "csv"));
    const pid_t server = only_child_of(local.pid());
    local.signal(signal);
    EXPECT_EQ(local.wait().status, 128 + signal);
    EXPECT_TRUE(eventually([&] { return has_ended(server); }));
    EXPECT_FALSE(left_shared_memory(server) || left_shared_memory(local.pid()));
  }
}

TEST(Intervals, AStallShowsInTheMaximumAndTheWorstInterval) {
  const TempDir folder;
  Server server("fabmark-pingpong");
  Process client(
      server.client("fabmark-pingpong -S 8 --duration 1.5 --interval 0.25 --csv " + folder / "csv"));
  ASSERT_TRUE(gets_a_row(folder / "csv"));
  std::this_thread::sleep_for(std::chrono::milliseconds(50));  // away from the interval's edge
  server.signal(SIGSTOP);
  std::this_thread::sleep_for(std::chrono::milliseconds(300));
  server.signal(SIGCONT);
  ASSERT_EQ(client.wait().status, 0);
  const Row summary = parse_csv(read_file(folder / "csv")).back();
  EXPECT_GE(summary.number("max_us"), 100'000);  // half a round trip
  EXPECT_THAT(summary.at("note"), HasSubstr("worst interval"));
}

TEST(Connecting, AClientMayStartFirst) {
  const std::uint16_t port = Listener("127.0.0.1", 0).address().port;
  Process client(fmt::format("exec fabmark-pingpong -S 8 -I 5 --timeout 100 -P {} 127.0.0.1", port));
  // Its watchdog thread starts just before it first tries to connect.
  ASSERT_TRUE(eventually([&] {
    return read_file(fmt::format("/proc/{}/status", client.pid())).find("Threads:\t1\n") == std::string::npos;
  }));
  EXPECT_EQ(run(fmt::format("fabmark-pingpong -s 127.0.0.1 -B {}", port)).status, 0);
  EXPECT_EQ(client.wait().status, 0);
}

TEST(Connecting, ARunThatNeverStartsKeepsTheEarlierResults) {
  const TempDir folder;
  write_file(folder / "csv", "earlier");
  const Listener silent("127.0.0.1", 0);
  const std::uint16_t port = silent.address().port;
  EXPECT_THAT(
      run(fmt::format("fabmark-pingpong --timeout 0.2 --csv {} -P {} 127.0.0.1", folder / "csv", port)),
      Ends(3, "silent for 0.2 s during set-up"));
  EXPECT_EQ(read_file(folder / "csv"), "earlier");
  EXPECT_THAT(run(fmt::format("fabmark-pingpong -s 127.0.0.1 -B {}", port)),
              Ends(2, "already in use. Choose another port with -B"));
}

TEST(Output, ABadFileIsFoundBeforeMeasuring) {
  for (const char* file : {"/dev/full", "/dev/null/rows.csv"}) {
    const Outcome outcome = run(fmt::format("fabmark-bandwidth --local --csv {}", file));
    EXPECT_THAT(outcome, Ends(2, fmt::format("--csv: cannot write '{}'", file)));
    EXPECT_THAT(outcome.out, IsEmpty());
  }
}

TEST(Output, AClosedPipeEndsBothSidesAndKeepsTheFile) {
  const TempDir folder;
  Server server("fabmark-pingpong");
  const std::string client =
      server.client(fmt::format("fabmark-pingpong {} --csv {}", endless, folder / "csv"));
  EXPECT_THAT(run(fmt::format("set -o pipefail; {} | head -5", client)), Ends(2, "Broken pipe"));
  EXPECT_THAT(server.wait(), Ends(2, "Broken pipe"));
  EXPECT_THAT(parse_csv(read_file(folder / "csv")), Not(IsEmpty()));
}

TEST(Memlock, ALowLimitIsNamedWhereRegistrationLocksPages) {
  const std::string command = "fabmark-rma --local -S 1M -I 2";
  EXPECT_EQ(run("ulimit -l 64; " + command).status, 0);
  EXPECT_THAT(run("ulimit -l 64; " + strict("STRICT_MEMLOCK=1") + command),
              Ends(2, "locked memory is 64k: raise it with 'ulimit -l'"));
}

TEST(RandomKills, LeaveNothingBehind) {
  EXPECT_THAT(run(FABMARK_SOURCE_DIR "/scripts/kill-test --runs 6 --seed 1 --patience 60"),
              Ends(0, "6 runs"));
}

TEST(Timeouts, TrafficOnAnotherSocketIsNoProgress) {
  const Chatter chatter;
  Running both("fabmark-pingpong", "-p tcp --timeout 1");
  both.server.signal(SIGSTOP);
  EXPECT_THAT(both.client.wait(), Ends(3, "was silent for 1 s during"));
}

TEST(Local, CtrlZAndFgGoOnAndTheRowSaysSo) {
  const TempDir folder;
  // The shell keeps the process group from being an orphan, which would ignore Ctrl-Z.
  const Outcome outcome = run(fmt::format(
      "set -m; fabmark-pingpong --local -S 8 --duration 1 --interval 0.05 --timeout 1 --csv {0} >/dev/null & "
      "until [ -s {0} ]; do sleep 0.01; done; kill -TSTP -- -$!; sleep 1.5; kill -CONT -- -$!; wait -f $!",
      folder / "csv"));
  ASSERT_EQ(outcome.status, 0) << outcome;
  EXPECT_THAT(parse_csv(read_file(folder / "csv")).back().at("note"), HasSubstr("stopped and continued"));
}

TEST(OneCore, SidesThatWereStartedApartSaySo) {
  const std::string pinned = fmt::format("taskset -c {} fabmark-pingpong", sched_getcpu());
  const Server server(pinned);
  EXPECT_THAT(rows_of(server.client(pinned + " -S 8 -I 3")).at(0).at("note"), HasSubstr("share one core"));
}

TEST(Defects, WhatCrashesOrStallsAProviderIsSkippedOrRefused) {
  const std::string reads = "fabmark-rma --local -p udp -o read -I 3 ";
  EXPECT_THAT(run(reads + "-S 0"), Ends(2, "never completes a read of 0 bytes"));
  EXPECT_THAT(rows_of(reads + "-S 0,8").at(0).at("note"), HasSubstr("skipped"));
  EXPECT_THAT(run("fabmark-atomic --local -p udp -o read -z int8 -I 300"),
              ::testing::AnyOf(Ends(2, "crashes on atomic reads"), Ends(0, "")));
  EXPECT_THAT(run("fabmark-atomic --local -e msg"), Ends(2, "only with -p sockets"));
}

}  // namespace
}  // namespace fabmark::test
