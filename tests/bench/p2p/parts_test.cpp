#include <random>

#include "bench/p2p/harness.hpp"
#include "bench/p2p/loops/atomic_model.hpp"
#include "bench/p2p/loops/payload.hpp"
#include "bench/p2p/loops/stopwatch.hpp"
#include "bench/p2p/messages.hpp"
#include "util/units.hpp"

namespace fabmark::test {
namespace {

using namespace transport;
using namespace bootstrap;
using namespace bench;

using namespace std::chrono_literals;

TEST(Payload, CountsEveryWrongByteAndTellsRoundsSlotsAndSidesApart) {
  const Payload payload(Side::client, 7, 3);
  for (const std::size_t size : {1, 7, 8, 9, 1000}) {
    std::vector<std::byte> bytes(size);
    payload.poison(bytes);
    EXPECT_EQ(payload.count_wrong(bytes), size);
    payload.fill(bytes);
    EXPECT_EQ(payload.count_wrong(bytes), 0);
    bytes.back() ^= std::byte{0x80};
    EXPECT_EQ(payload.count_wrong(bytes), 1);
  }
  std::vector<std::byte> bytes(1000);
  for (const Payload& another :
       {Payload(Side::server, 7, 3), Payload(Side::client, 8, 3), Payload(Side::client, 7, 4)}) {
    another.fill(bytes);
    EXPECT_GT(payload.count_wrong(bytes), 700);
  }
}

TEST(Stopwatch, APingPongReadAfterEachSendStillGivesWholeTurns) {
  // Three turns, each a send of 3 us and a wait of 7 us.
  const Clock::time_point start{};
  Histogram samples;
  Stopwatch watch(&samples);
  watch.start(start);
  watch.set_aside(start + 3us);
  watch.lap(2, start + 13us);
  watch.lap(2, start + 23us);
  watch.last_lap(2, start + 30us);
  EXPECT_EQ(watch.elapsed(), 30us);
  EXPECT_EQ(samples.count(), 3);
  EXPECT_EQ(samples.min_us(), 5);
  EXPECT_EQ(samples.max_us(), 5);
}

TEST(AtomicModel, NoticesAnOperationThatNeverRan) {
  for (const AtomicOp op : all_of_enum<AtomicOp>()) {
    const AtomicModel model{
        {op >= AtomicOp::cswap ? AtomicForm::compare : AtomicForm::fetch, op, AtomicType::int32}, 1};
    std::array<std::array<std::byte, 32 * sizeof(std::int32_t)>, 4> buffers{};
    model.fill_target(buffers[0]);
    model.fill_origin(buffers[1], buffers[2], buffers[3]);
    EXPECT_EQ(model.wrong_targets(buffers[0]) > 0, op != AtomicOp::read) << name_of(op);
    EXPECT_EQ(model.wrong_results(buffers[3]), 32);
  }
}

std::vector<ControlMessage> sample_messages() {
  const RunConfig config{
      .benchmark = Benchmark::rma, .rma_op = RmaOp::writedata, .window = 83, .inject = 9, .largest = 3 * GiB};
  return {Hello{1, "secret"},
          Failure{ErrorType::out_of_memory, "why"},
          Challenge{"nonce"},
          Proof{"tag"},
          Agreed{},
          Proposal{config, 10s, {{"-S", "3g"}}},
          Accepted{3s},
          Host{"node", "machine", 42, "0-3", "1.17"},
          Vote{true},
          Names{{"shm", "tcp"}},
          Interfaces{{{"10.0.0.1", "10.0.0.0/24", "eth0"}}},
          Opened{"", std::string("\0\1\2", 3), "::1", 1472},
          Ready{"", 4096, 7},
          bench::Run{{2147483649}, {Phase::timing, 65, true}},
          Errors{1, 2},
          Bye{true}};
}

TEST(Protocol, EveryMessageReadsBackAndNoPartOfOneDoes) {
  EXPECT_THAT(sample_messages(), SizeIs(std::variant_size_v<ControlMessage>));
  for (const ControlMessage& message : sample_messages()) {
    const std::string bytes = encode(message);
    EXPECT_EQ(encode(decode(bytes).value()), bytes);
    EXPECT_FALSE(decode(bytes + "x"));
    for (std::size_t length = 0; length < bytes.size(); ++length)
      EXPECT_FALSE(decode(bytes.substr(0, length)));
  }
  EXPECT_EQ(std::get<bench::Run>(
                decode(encode(sample_messages()[static_cast<std::size_t>(MessageKind::run)])).value())
                .point.bytes,
            2147483649);
}

TEST(Protocol, AChangedByteIsRefusedOrGivesAPlanInRange) {
  std::mt19937 random(1);
  const std::string original = encode(sample_messages()[static_cast<std::size_t>(MessageKind::proposal)]);
  int refused = 0;
  for (int i = 0; i < 3000; ++i) {
    std::string bytes = original;
    bytes[random() % bytes.size()] = static_cast<char>(random());
    const std::optional<ControlMessage> message = decode(bytes);
    refused += message ? 0 : 1;
    if (const auto* proposal = message ? std::get_if<Proposal>(&*message) : nullptr) {
      const RunConfig& config = proposal->config;
      EXPECT_TRUE(config.window >= 1 && config.window <= max_window && config.largest <= TiB &&
                  config.pattern <= Pattern::poll);
    }
  }
  EXPECT_GT(refused, 1500);
}

TEST(Protocol, APeersTextCannotSteerTheTerminal) {
  std::string bytes = encode(Failure{ErrorType::fabric, "a_[2J_b"});
  std::replace(bytes.begin(), bytes.end(), '_', '\x1b');
  EXPECT_EQ(std::get<Failure>(decode(bytes).value()).reason, "a?[2J?b");
}

}  // namespace
}  // namespace fabmark::test
