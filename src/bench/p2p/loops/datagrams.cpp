// Loss is never guessed from a time-out. The client sends a probe behind its data, again and again until the
// server returns it with its count: what has not arrived by then is lost. Each datagram starts with a
// sequence number, so that a duplicate cannot make up for a lost one.
#include <algorithm>
#include <cstring>
#include <utility>
#include <vector>

#include "bench/p2p/loops/loop.hpp"
#include "bench/p2p/loops/payload.hpp"
#include "bench/p2p/loops/stopwatch.hpp"

namespace fabmark::bench {
namespace {

using namespace std::chrono_literals;

struct DatagramProbe {
  static constexpr std::uint64_t expected_mark = 0xfab3'a26b'9e0b'e5d1;

  std::uint64_t mark = expected_mark;
  std::uint64_t batch = 0;
  std::uint64_t serial = 0;
  std::uint64_t round = 0;    ///< of the data that follows
  std::uint64_t arrived = 0;  ///< the server's count in this batch
  std::uint64_t last = 0;     ///< ends the batch
};

using SequenceNumber = std::uint32_t;

/// A duplicate is recognised unless this many other datagrams came in between.
constexpr std::size_t remembered_numbers = 1 << 16;

std::uint64_t datagram_room(const RunConfig& config) {
  return std::max<std::uint64_t>(config.largest, sizeof(DatagramProbe));
}

std::uint64_t ring_size(const RunConfig& config, const transport::ProviderLimits& limits) {
  return std::min<std::uint64_t>(2 * config.group() + 2, limits.receive_queue);
}

/// What both sides do: keep a ring of receives posted, and count and check what arrives.
class Datagrams : public Loop {
 public:
  explicit Datagrams(Channel& channel)
      : channel_(channel),
        config_(channel.config()),
        room_(datagram_room(config_)),
        ring_(ring_size(config_, channel.endpoint().limits())) {
    for (std::uint64_t slot = 0; slot < ring_; ++slot) channel_.receive(channel_.incoming(slot, room_));
  }

  void idle() final {
    channel_.poll();
    take_arrivals();
  }

  std::string caveat(const RunPoint& point, bool verify) const final {
    std::string text = verify ? "the time includes checking" : "";
    if (!is_numbered(point.bytes))
      results::add_note(text, "duplicates would count as delivered: there is no room for a sequence number");
    return text;
  }

 protected:
  virtual void on_probe(const DatagramProbe& probe) = 0;
  virtual void on_data() {}

  void begin_batch(const RunPoint& point, const Batch& batch) {
    ++batch_;
    bytes_ = point.bytes;
    verify_ = batch.verify;
    arrived_ = wrong_ = duplicates_ = 0;
  }

  void begin_round(std::uint64_t round) { round_ = round; }

  /// Datagrams take the slots of a ring in turn, and the probes have the slot after it.
  void send_data() {
    if (channel_.is_client()) channel_.pace(bytes_);
    if (sent_ % ring_ == 0) channel_.await_transmits();
    const Channel::Bytes message = channel_.outgoing(sent_ % ring_, room_).first(bytes_);
    const SequenceNumber number = is_numbered(bytes_) ? static_cast<SequenceNumber>(sent_) : 0;
    ++sent_;
    if (is_numbered(bytes_)) std::memcpy(message.data(), &number, sizeof number);
    if (verify_) Payload(channel_.side(), round_, number).fill(body_of(message));
    channel_.send(message);
  }

  void send_probe(const DatagramProbe& probe) {
    const Channel::Bytes bytes = channel_.outgoing(ring_, room_).first(sizeof probe);
    channel_.await_transmits();
    std::memcpy(bytes.data(), &probe, sizeof probe);
    channel_.send(bytes);
  }

  void take_arrivals() {
    while (channel_.next_receive().done()) {
      const Channel::Bytes slot = channel_.incoming(taken_++ % ring_, room_);
      take(slot.first(channel_.next_receive().length()));
      channel_.await_receives(1);
      channel_.receive(slot);
    }
  }

  bool echoes() const { return config_.takes_turns() || config_.bidirectional; }

  Channel& channel() const { return channel_; }
  const RunConfig& config() const { return config_; }
  std::uint64_t batch() const { return batch_; }
  std::uint64_t round() const { return round_; }
  std::uint64_t arrived() const { return arrived_; }
  std::uint64_t wrong() const { return wrong_; }
  std::uint64_t duplicates() const { return duplicates_; }

 private:
  static bool is_numbered(std::uint64_t bytes) { return bytes >= sizeof(SequenceNumber); }
  Channel::Bytes body_of(Channel::Bytes message) const {
    return message.subspan(is_numbered(bytes_) ? sizeof(SequenceNumber) : 0);
  }

  void take(Channel::Bytes message) {
    DatagramProbe probe{.mark = 0};
    if (message.size() == sizeof probe) std::memcpy(&probe, message.data(), sizeof probe);
    if (probe.mark == DatagramProbe::expected_mark) return on_probe(probe);
    if (message.size() != bytes_) return;  // a straggler from another size
    SequenceNumber number = 0;
    if (is_numbered(bytes_)) {
      std::memcpy(&number, message.data(), sizeof number);
      if (std::exchange(seen_[number % remembered_numbers], number) == number)
        return static_cast<void>(++duplicates_);
    }
    ++arrived_;
    on_data();
    if (!verify_) return;
    // A probe, which starts the next round, may overtake the data before it.
    const Side sender = other(channel_.side());
    const Channel::Bytes body = body_of(message);
    const Payload expected(sender, round_, number);
    const std::uint64_t wrong = expected.count_wrong(body);
    if (wrong != 0) wrong_ += std::min(wrong, Payload(sender, round_ - 1, number).count_wrong(body));
    expected.poison(body);
  }

  Channel& channel_;
  const RunConfig& config_;
  std::uint64_t room_;
  std::uint64_t ring_;
  std::uint64_t taken_ = 0;
  std::uint64_t batch_ = 0;
  std::uint64_t round_ = 0;
  std::uint64_t bytes_ = 0;
  std::uint64_t arrived_ = 0;
  std::uint64_t wrong_ = 0;
  std::uint64_t duplicates_ = 0;
  std::uint64_t sent_ = 0;
  std::vector<SequenceNumber> seen_ = std::vector<SequenceNumber>(remembered_numbers, ~SequenceNumber{0});
  bool verify_ = false;
};

class DatagramServer : public Datagrams {
 public:
  using Datagrams::Datagrams;

  void handshake() override { serve(); }

  Totals run(const RunPoint& point, const Batch& batch, Histogram& /*samples*/) override {
    begin_batch(point, batch);
    serve();
    return {.wrong = wrong(), .duplicates = duplicates()};
  }

 private:
  void serve() {
    finished_ = false;
    channel().until([&] { return take_arrivals(), finished_; }, Channel::Awaiting::receives);
  }

  void on_data() override {
    if (echoes()) send_data();
  }

  void on_probe(const DatagramProbe& probe) override {
    // A probe can come before its batch's command does. The client will ask again.
    if (probe.batch != batch()) return;
    if (probe.round > round()) begin_round(probe.round);
    finished_ = finished_ || probe.last != 0;
    DatagramProbe answer = probe;
    answer.arrived = arrived();
    send_probe(answer);
  }

  bool finished_ = false;
};

class DatagramClient : public Datagrams {
 public:
  using Datagrams::Datagrams;

  void handshake() override { ask(Next::nothing); }

  Totals run(const RunPoint& point, const Batch& batch, Histogram& samples) override {
    begin_batch(point, batch);
    ask(Next::round);
    Stopwatch watch(&samples, channel().pacer());
    const std::uint64_t transfers =
        config().takes_turns() ? take_turns(batch, watch) : send_all(batch, watch);
    ask(Next::nothing);

    const std::uint64_t sent = batch.iterations * config().burst + (echoes() ? answer_.arrived : 0);
    Totals totals{.iterations = batch.iterations,
                  .transfers = transfers,
                  .bytes = transfers * point.bytes,
                  .wrong = wrong(),
                  .lost = sent - std::min(sent, delivered()),
                  .duplicates = duplicates()};
    watch.set_times(totals);
    channel().finish_pacing();
    return totals;
  }

 private:
  enum class Next { same_round, round, nothing };

  std::uint64_t delivered() const { return answer_.arrived + arrived(); }

  /// Only complete turns are timed: how long it takes to notice a loss says nothing of the fabric.
  std::uint64_t take_turns(const Batch& batch, Stopwatch& watch) {
    const std::uint64_t burst = config().burst;
    std::uint64_t transfers = 0;
    for (std::uint64_t turn = 0; turn < batch.iterations; ++turn) {
      const std::uint64_t goal = arrived() + burst;
      watch.start();
      for (std::uint64_t i = 0; i < burst; ++i) send_data();
      await_answer(Next::same_round, 1ms, [&] { return arrived() >= goal; });
      if (arrived() >= goal) {
        watch.lap(2 * burst);
        transfers += 2 * burst;
      }
      if (batch.verify) ask(Next::round);
    }
    return transfers;
  }

  std::uint64_t send_all(const Batch& batch, Stopwatch& watch) {
    const bool acknowledged = config().pattern == Pattern::window || batch.verify;
    std::uint64_t counted = 0;
    watch.start();
    for (std::uint64_t sent = 1; sent <= batch.iterations; ++sent) {
      send_data();
      if (echoes()) idle();
      if (sent != batch.iterations && (!acknowledged || sent % config().window != 0)) continue;
      ask(Next::round);
      watch.lap(std::max<std::uint64_t>(delivered() - std::exchange(counted, delivered()), 1));
    }
    return delivered();
  }

  void ask(Next next) {
    await_answer(next, 0s, [] { return false; });
    if (next == Next::round) begin_round(round() + 1);
  }

  /// Probes after `delay`, then ever more rarely, until `enough` holds or the server answers.
  template <class Condition>
  void await_answer(Next next, Duration delay, const Condition& enough) {
    const DatagramProbe probe{.batch = batch(),
                              .serial = ++serial_,
                              .round = round() + (next == Next::round ? 1 : 0),
                              .last = next == Next::nothing ? 1U : 0U};
    Clock::time_point due = Clock::now() + delay;
    channel().until(
        [&] {
          take_arrivals();
          if (enough() || answer_.serial == probe.serial) return true;
          if (Clock::now() < due) return false;
          send_probe(probe);
          channel().await_transmits();  // or its completion would pass for a sign of life
          delay = std::clamp<Duration>(2 * delay, 200us, 50ms);
          due = Clock::now() + delay;
          return false;
        },
        Channel::Awaiting::receives);
  }

  void on_probe(const DatagramProbe& probe) override {
    if (probe.serial == serial_) answer_ = probe;
  }

  std::uint64_t serial_ = 0;
  DatagramProbe answer_;
};

}  // namespace

BufferSizes datagram_buffer_sizes(const RunConfig& config, const transport::ProviderLimits& limits) {
  const std::uint64_t stride = Channel::stride(datagram_room(config), limits.prefix);
  return {.outgoing = (ring_size(config, limits) + 1) * stride,
          .incoming = ring_size(config, limits) * stride};
}

std::unique_ptr<Loop> make_datagram_loop(Channel& channel) {
  if (channel.is_client()) return std::make_unique<DatagramClient>(channel);
  return std::make_unique<DatagramServer>(channel);
}

}  // namespace fabmark::bench
