// The server against clients that are mistaken, broken or no clients at all.
#include <sys/socket.h>

#include <csignal>
#include <thread>

#include "bench/p2p/admission.hpp"
#include "bench/p2p/child.hpp"
#include "bench/p2p/harness.hpp"
#include "bench/p2p/memory_budget.hpp"
#include "bench/p2p/messages.hpp"
#include "bootstrap/socket.hpp"

namespace fabmark::test {
namespace {

using namespace bootstrap;
using namespace bench;

constexpr const char* short_run = "fabmark-pingpong -S 8 -I 5";

Socket call(const Server& server) { return Socket::connect("127.0.0.1", server.port, patience); }

ControlMessage ask(Socket& socket, const std::string& bytes) {
  socket.send(bytes, patience);
  return decode(socket.receive(patience)).value();
}

/// What the server says to a proposal, which must be a refusal.
std::string refusal_of(const Server& server, const std::string& proposal) {
  Socket socket = call(server);
  std::get<Challenge>(ask(socket, encode(Hello{})));
  std::get<Agreed>(ask(socket, encode(Proof{})));
  return std::get<Failure>(ask(socket, proposal)).reason;
}

/// Every message of both sides, while a client with this token asks for admission.
std::vector<std::string> exchange_with(Socket& socket, const std::string& token) {
  std::vector<std::string> messages;
  const Control control{[&](std::string_view bytes) { socket.send(messages.emplace_back(bytes), patience); },
                        [&] { return messages.emplace_back(socket.receive(patience)); }};
  fabric_error_of([&] { ask_admission(control, token); });
  return messages;
}

TEST(Serving, StraysAreDroppedAndTheRealClientIsServed) {
  Server server("fabmark-pingpong --timeout 9999");
  const Socket silent = call(server);
  const Socket browser = call(server);
  const Socket stalled = call(server);
  ASSERT_GT(send(browser.fd(), "GET / HTTP/1.1\r\n\r\n", 18, 0), 0);
  ASSERT_GT(send(stalled.fd(), "\0\0\1\0half", 8, 0), 0);
  Socket unanswered = call(server);
  std::get<Challenge>(ask(unanswered, encode(Hello{})));
  call(server).send("well framed, but no hello", patience);
  EXPECT_EQ(run(server.client(short_run)).status, 0);
  EXPECT_THAT(server.wait(), Ends(0, "it is no fabmark client"));
}

TEST(Serving, AContradictionIsNamedByBothSides) {
  Server server("fabmark-pingpong -S 64");
  const std::string reason = "-S is 64 on the server but 8 on the client";
  EXPECT_THAT(run(server.client(short_run)), Ends(2, reason));
  EXPECT_THAT(server.wait(), Ends(2, reason));
}

TEST(Serving, OnlyTheRightVersionWithTheRightTokenGetsIn) {
  Server server("env FABMARK_TOKEN=sesame fabmark-pingpong");
  Socket newer = call(server);
  const std::string versions =
      fmt::format("protocol version 999 and the server version {}", protocol_version);
  EXPECT_THAT(std::get<Failure>(ask(newer, encode(Hello{999, "sesame"}))).reason, HasSubstr(versions));
  for (const char* token : {"", "sesam", "sesame!"}) {
    Socket guesser = call(server);
    EXPECT_THAT(std::get<Failure>(decode(exchange_with(guesser, token).back()).value()).reason,
                HasSubstr("FABMARK_TOKEN"));
  }
  EXPECT_THAT(run(server.client(short_run)), Ends(2, "does not hold the server's FABMARK_TOKEN"));
  const Outcome served = run(server.client(fmt::format("env FABMARK_TOKEN=sesame {} --csv -", short_run)));
  EXPECT_EQ(served.status, 0);
  EXPECT_THAT(served.out + served.err, Not(HasSubstr("sesame")));
  EXPECT_THAT(server.wait(), Ends(0, versions));
}

TEST(Serving, TheTokenIsNotSentAndAProofWorksOnlyOnce) {
  const Server server("env FABMARK_TOKEN=sesame fabmark-server");
  std::optional<Socket> client = call(server);
  const std::vector<std::string> messages = exchange_with(*client, "sesame");
  EXPECT_EQ(messages.back(), encode(Agreed{}));
  EXPECT_THAT(messages, ::testing::Each(Not(HasSubstr("sesame"))));
  client.reset();

  for (const std::string& proof : {messages.at(2), encode(Proof{})}) {
    Socket again = call(server);
    EXPECT_NE(encode(ask(again, messages.at(0))), messages.at(1));
    EXPECT_THAT(std::get<Failure>(ask(again, proof)).reason, HasSubstr("FABMARK_TOKEN"));
  }
}

TEST(Serving, AnEmptyTokenIsRefused) {
  for (const char* command :
       {"FABMARK_TOKEN= fabmark-server --no-token -s 127.0.0.1 -B 0",
        "FABMARK_TOKEN=' ' fabmark-rma -s 127.0.0.1 -B 0", "FABMARK_TOKEN= fabmark-rma --local"})
    EXPECT_THAT(run(command), Ends(2, "FABMARK_TOKEN is set but empty")) << command;
}

TEST(Serving, OnlyAServerThatStaysOpenToOtherHostsNeedsAToken) {
  SKIP_WITHOUT_NAMESPACES();
  const auto isolated = [](const std::string& command) {
    return "exec unshare --net sh -c 'ip link set lo up && exec \"$@\"' - env " + command;
  };
  for (const char* command : {"fabmark-server", "fabmark-rma --keep-listening -s 0.0.0.0"})
    EXPECT_THAT(run(isolated(command)), AllOf(Ends(2, "--no-token"), Not(Ends(2, "listening on"))))
        << command;
  for (const char* command : {"fabmark-rma", "fabmark-server --no-token",
                              "FABMARK_TOKEN=sesame fabmark-server", "fabmark-server -s localhost"}) {
    const Process server(isolated(command));
    ASSERT_TRUE(eventually([&] { return !server.err().empty(); }));
    EXPECT_THAT(server.err(), HasSubstr("listening on")) << command;
  }
}

// The bytes are those that release 0.1 sends and reads.
TEST(Serving, MixedReleasesSaySoInBothDirections) {
  const auto number = [](std::size_t value) { return std::string(7, '\0') + static_cast<char>(value); };
  const auto failure = [&](const std::string& reason) {
    return "fabmark" + number(1) + number(1) + number(reason.size()) + reason;
  };
  const auto versions = [](std::uint64_t client, std::uint64_t server) {
    return fmt::format(
        "the client speaks protocol version {} and the server version {}: use one fabmark release", client,
        server);
  };

  const Server server("fabmark-pingpong");
  Socket old_client = call(server);
  old_client.send("fabmark" + number(0) + number(2) + number(6) + "sesame", patience);
  EXPECT_EQ(old_client.receive(patience), failure(versions(2, protocol_version)));
  EXPECT_TRUE(server.says(versions(2, protocol_version)));
  EXPECT_THAT(server.err(), Not(HasSubstr("sesame")));

  Listener listener("127.0.0.1", 0);
  Process client(fmt::format("exec {} -P {} 127.0.0.1", short_run, listener.address().port));
  Socket old_server = listener.accept(patience).value();
  EXPECT_EQ(old_server.receive(patience), "fabmark" + number(0) + number(protocol_version) + number(0));
  old_server.send(failure(versions(protocol_version, 2)), patience);
  const Outcome refused = client.wait();
  EXPECT_THAT(refused, Ends(2, versions(protocol_version, 2)));
  EXPECT_EQ(std::ranges::count(refused.err, '\n'), 1);
}

TEST(Serving, NoOptionOfAFrozenClientHoldsTheServerBeyondItsTimeout) {
  const Server server("fabmark-server --timeout 2");
  const TempDir folder;
  // These sizes would by themselves allow for a minute of silence. The sweep is frozen long before its last
  // one.
  const Process frozen(
      server.client("fabmark-bandwidth -p shm -S l:8,9,10,11,12,13,14,15,16,64M -W 1000 --duration 0.2 "
                    "--timeout 86400 -c yield --csv " +
                    folder / "csv"));
  ASSERT_TRUE(gets_a_row(folder / "csv")) << frozen.err();
  frozen.signal(SIGSTOP);
  EXPECT_TRUE(server.says("was silent for 2 s")) << server.err();
  EXPECT_EQ(run(server.client(short_run)).status, 0);
}

TEST(Serving, OnlyAServerForOneRunFollowsItsClientsTimeout) {
  const auto timeout_of = [](const std::string& command) {
    const Server server(command);
    Socket socket = call(server);
    exchange_with(socket, "");
    const Proposal proposal{{Benchmark::pingpong, Pattern::pingpong}, std::chrono::days(1)};
    return std::get<Accepted>(ask(socket, encode(proposal))).server_timeout;
  };
  EXPECT_EQ(timeout_of("fabmark-server"), std::chrono::seconds(10));
  EXPECT_EQ(timeout_of("fabmark-pingpong --keep-listening"), std::chrono::seconds(10));
  EXPECT_EQ(timeout_of("fabmark-pingpong --timeout 30"), std::chrono::seconds(30));
  EXPECT_EQ(timeout_of("fabmark-pingpong"), longest_timeout);
}

TEST(Serving, AClientKeepsItsPausesWithinTheServersTimeout) {
  const Server server("fabmark-server --timeout 2");
  EXPECT_THAT(run(server.client("fabmark-pingpong -S 1K --rate 8k --timeout 999")),
              Ends(2, "both sides a --timeout"));
  // The target of reads sees no sign of life until its next command.
  EXPECT_EQ(run(server.client("fabmark-rma -o read -S 1K --rate 1M -I 320 -w 0 --timeout 999")).status, 0);
}

TEST(Serving, MaxMemoryCoversTheProvidersMemoryOfAllStreams) {
  const Server server("fabmark-server --max-memory 200M");
  EXPECT_THAT(run(server.client("fabmark-pingpong -p shm --streams 200 -S 8 -I 5")),
              AllOf(Ends(2, "the server's buffers and its provider need"), Ends(2, "--max-memory is 200m")));
  EXPECT_EQ(run(server.client("fabmark-pingpong -p shm --streams 2 -S 8 -I 5")).status, 0);
}

TEST(Serving, MaxMemoryEndsARunThatGrowsLater) {
  Listener listener("127.0.0.1", 0);
  Socket client = Socket::connect("127.0.0.1", listener.address().port, patience);
  const ChildProcess server([&] {
    Watchdog watchdog;
    SocketBootstrap bootstrap(listener.accept(patience).value(), 1, patience, true);
    bootstrap.start_heartbeat(watchdog);
    const MemoryBudget budget(Side::server, 8 * MiB);
    const Hook limit = budget.enforce(bootstrap, watchdog);
    const Pages grown(16 * MiB);
    std::this_thread::sleep_for(patience);
    return ExitStatus::success;
  });
  const auto failure = expect<Failure>(client.receive(patience));
  EXPECT_EQ(failure.type, ErrorType::out_of_memory);
  EXPECT_THAT(failure.reason, HasSubstr("--max-memory is 8"));
  EXPECT_EQ(server.wait(), 2);
}

std::size_t descriptors_of(pid_t pid) {
  const std::filesystem::directory_iterator files(fmt::format("/proc/{}/fd", pid));
  return static_cast<std::size_t>(std::distance(begin(files), end(files)));
}

TEST(Serving, KeepListeningSurvivesBadPlansAndDeadClientsAndStaysFlat) {
  Server server("fabmark-pingpong --keep-listening --max-memory 200M");
  const std::size_t descriptors = descriptors_of(server.pid());
  const RunConfig good{Benchmark::pingpong, Pattern::pingpong};
  const auto proposing = [](const RunConfig& config) { return encode(Proposal{config, patience}); };

  for (int i = 0; i < 10; ++i) {
    EXPECT_THAT(refusal_of(server, proposing(good).substr(0, 20 + i)), HasSubstr("malformed"));
  }
  EXPECT_THAT(refusal_of(server, encode(Bye{})), HasSubstr("out of turn"));
  EXPECT_THAT(refusal_of(server, proposing({Benchmark::pingpong, Pattern::poll})),
              HasSubstr("no such pattern"));
  EXPECT_THAT(refusal_of(server, proposing({Benchmark::rma})),
              HasSubstr("the client is fabmark-rma and the server fabmark-pingpong"));
  EXPECT_THAT(run(server.client("fabmark-pingpong -S 150M")),
              AllOf(Ends(2, "need at least 3"), Ends(2, "its --max-memory is 200m")));
  {
    const TempDir folder;
    const Process doomed(server.client(fmt::format("fabmark-pingpong {} --csv {}", endless, folder / "csv")));
    ASSERT_TRUE(gets_a_row(folder / "csv"));
    doomed.signal(SIGKILL);
  }
  EXPECT_EQ(run(server.client(short_run)).status, 0);
  ASSERT_TRUE(server.says("status 0"));
  EXPECT_EQ(descriptors_of(server.pid()), descriptors);
  server.signal(SIGTERM);
  EXPECT_EQ(server.wait().status, 128 + SIGTERM);
}

}  // namespace
}  // namespace fabmark::test
