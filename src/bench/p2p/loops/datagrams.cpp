// Loss is never guessed from a time-out. The client sends a probe behind its data, again and again until the
// server returns it with its count: what has not arrived by then is lost.
#include "bench/p2p/loops/datagrams.hpp"

#include <algorithm>
#include <cstring>

#include "bench/p2p/loops/payload.hpp"
#include "bench/p2p/loops/stopwatch.hpp"

namespace fabmark {
namespace {

using namespace std::chrono_literals;

struct Probe {
  static constexpr std::uint64_t expected_mark = 0xfab3'a26b'9e0b'e5d1;

  std::uint64_t mark = expected_mark;
  std::uint64_t batch = 0;
  std::uint64_t serial = 0;
  std::uint64_t round = 0;    ///< of the data that follows; all datagrams of a round are alike
  std::uint64_t arrived = 0;  ///< the server's count in this batch
  std::uint64_t last = 0;     ///< ends the batch
};

std::uint64_t datagram_room(const RunPlan& plan) {
  return std::max<std::uint64_t>(plan.largest, sizeof(Probe));
}

std::uint64_t ring_size(const RunPlan& plan, const ProviderLimits& limits) {
  return std::min<std::uint64_t>(2 * plan.group() + 2, limits.receive_queue);
}

/// What both sides do: keep a ring of receives posted, and count and check what arrives.
class Datagrams : public Loop {
 public:
  explicit Datagrams(Link& link)
      : link_(link),
        plan_(link.plan()),
        room_(datagram_room(plan_)),
        ring_(ring_size(plan_, link.endpoint().limits())) {
    for (std::uint64_t slot = 0; slot < ring_; ++slot) link_.receive(link_.incoming(slot, room_));
  }

  void idle() final {
    link_.poll();
    take_arrivals();
  }

  std::string caveat(const RunPoint& /*point*/, bool verify) const final {
    return verify ? "the time includes checking" : "";
  }

 protected:
  virtual void on_probe(const Probe& probe) = 0;
  virtual void on_data() {}

  void begin_batch(const RunPoint& point, const Batch& batch) {
    ++batch_;
    bytes_ = point.bytes;
    verify_ = batch.verify;
    arrived_ = wrong_ = 0;
  }

  void begin_round(std::uint64_t round) {
    round_ = round;
    if (!verify_) return;
    link_.await_transmits();
    Payload(link_.side(), round_, 0).fill(data());
  }

  void send_data() { link_.send(data()); }

  void send_probe(const Probe& probe) {
    const Link::Bytes bytes = link_.outgoing(1, room_).first(sizeof probe);
    link_.await_transmits();
    std::memcpy(bytes.data(), &probe, sizeof probe);
    link_.send(bytes);
  }

  void take_arrivals() {
    while (link_.next_receive().done()) {
      const Link::Bytes slot = link_.incoming(taken_++ % ring_, room_);
      take(slot.first(link_.next_receive().length()));
      link_.await_receives(1);
      link_.receive(slot);
    }
  }

  bool echoes() const { return plan_.takes_turns() || plan_.bidirectional; }

  Link& link() const { return link_; }
  const RunPlan& plan() const { return plan_; }
  std::uint64_t batch() const { return batch_; }
  std::uint64_t round() const { return round_; }
  std::uint64_t arrived() const { return arrived_; }
  std::uint64_t wrong() const { return wrong_; }

 private:
  Link::Bytes data() const { return link_.outgoing(0, room_).first(bytes_); }

  void take(Link::Bytes message) {
    Probe probe{.mark = 0};
    if (message.size() == sizeof probe) std::memcpy(&probe, message.data(), sizeof probe);
    if (probe.mark == Probe::expected_mark) return on_probe(probe);
    if (message.size() != bytes_) return;  // a straggler from another size
    ++arrived_;
    on_data();
    if (!verify_) return;
    // A probe may overtake the data before it.
    const Side sender = other(link_.side());
    const Payload expected(sender, round_, 0);
    const std::uint64_t wrong = expected.count_wrong(message);
    if (wrong != 0) wrong_ += std::min(wrong, Payload(sender, round_ - 1, 0).count_wrong(message));
    expected.poison(message);
  }

  Link& link_;
  const RunPlan& plan_;
  std::uint64_t room_;
  std::uint64_t ring_;
  std::uint64_t taken_ = 0;
  std::uint64_t batch_ = 0;
  std::uint64_t round_ = 0;
  std::uint64_t bytes_ = 0;
  std::uint64_t arrived_ = 0;
  std::uint64_t wrong_ = 0;
  bool verify_ = false;
};

class DatagramServer : public Datagrams {
 public:
  using Datagrams::Datagrams;

  void greet() override { serve(); }

  Tally run(const RunPoint& point, const Batch& batch, Histogram& /*samples*/) override {
    begin_batch(point, batch);
    serve();
    return {.wrong = wrong()};
  }

 private:
  void serve() {
    finished_ = false;
    link().until([&] { return take_arrivals(), finished_; }, Link::Awaiting::receives);
  }

  void on_data() override {
    if (echoes()) send_data();
  }

  void on_probe(const Probe& probe) override {
    // A probe can come before its batch's command does. The client will ask again.
    if (probe.batch != batch()) return;
    if (probe.round > round()) begin_round(probe.round);
    finished_ = finished_ || probe.last != 0;
    Probe answer = probe;
    answer.arrived = arrived();
    send_probe(answer);
  }

  bool finished_ = false;
};

class DatagramClient : public Datagrams {
 public:
  using Datagrams::Datagrams;

  void greet() override { ask(Next::nothing); }

  Tally run(const RunPoint& point, const Batch& batch, Histogram& samples) override {
    begin_batch(point, batch);
    ask(Next::round);
    Stopwatch watch(&samples);
    const std::uint64_t transfers = plan().takes_turns() ? take_turns(batch, watch) : send_all(batch, watch);
    ask(Next::nothing);

    const std::uint64_t sent = batch.iterations * plan().burst + (echoes() ? answer_.arrived : 0);
    return {.iterations = batch.iterations,
            .transfers = transfers,
            .bytes = transfers * point.bytes,
            .wrong = wrong(),
            .lost = sent - std::min(sent, delivered()),
            .elapsed = watch.elapsed()};
  }

 private:
  enum class Next { same_round, round, nothing };

  std::uint64_t delivered() const { return answer_.arrived + arrived(); }

  /// Only complete turns are timed: how long it takes to notice a loss says nothing of the fabric.
  std::uint64_t take_turns(const Batch& batch, Stopwatch& watch) {
    const std::uint64_t burst = plan().burst;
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
    const bool acknowledged = plan().pattern == Pattern::window || batch.verify;
    std::uint64_t counted = 0;
    watch.start();
    for (std::uint64_t sent = 1; sent <= batch.iterations; ++sent) {
      send_data();
      if (echoes()) idle();
      if (sent != batch.iterations && (!acknowledged || sent % plan().window != 0)) continue;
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
    const Probe probe{.batch = batch(),
                      .serial = ++serial_,
                      .round = round() + (next == Next::round ? 1 : 0),
                      .last = next == Next::nothing ? 1U : 0U};
    Clock::time_point due = Clock::now() + delay;
    link().until(
        [&] {
          take_arrivals();
          if (enough() || answer_.serial == probe.serial) return true;
          if (Clock::now() < due) return false;
          send_probe(probe);
          link().await_transmits();  // or its completion would pass for a sign of life
          delay = std::clamp<Duration>(2 * delay, 200us, 50ms);
          due = Clock::now() + delay;
          return false;
        },
        Link::Awaiting::receives);
  }

  void on_probe(const Probe& probe) override {
    if (probe.serial == serial_) answer_ = probe;
  }

  std::uint64_t serial_ = 0;
  Probe answer_;
};

}  // namespace

Areas datagram_areas(const RunPlan& plan, const ProviderLimits& limits) {
  const std::uint64_t stride = Link::stride(datagram_room(plan), limits.prefix);
  return {.outgoing = 2 * stride, .incoming = ring_size(plan, limits) * stride};
}

std::unique_ptr<Loop> make_datagram_loop(Link& link) {
  if (link.is_client()) return std::make_unique<DatagramClient>(link);
  return std::make_unique<DatagramServer>(link);
}

}  // namespace fabmark
