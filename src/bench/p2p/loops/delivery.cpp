#include "bench/p2p/loops/delivery.hpp"

#include <algorithm>
#include <atomic>
#include <utility>

#include "bench/p2p/loops/payload.hpp"

namespace fabmark::bench {
namespace {

class Messages : public Delivery {
 public:
  using Delivery::Delivery;

  void send(const Round& round, std::uint64_t count) override {
    for (std::uint64_t i = 0; i < count; ++i) {
      channel_.pace(round.point.bytes);
      channel_.send(channel_.outgoing(round.slot(i), round.point.bytes), i + 1 < count);
    }
  }
  void expect(const Round& round, std::uint64_t count) override {
    for (std::uint64_t i = 0; i < count; ++i)
      channel_.receive(channel_.incoming(round.slot(i), round.point.bytes), i + 1 < count);
  }
  void await(const Round& /*round*/, std::uint64_t count) override { channel_.await_receives(count); }
};

/// A write's completion does not mean that it has landed. A signal behind the writes does, if the provider
/// keeps that order or each write has confirmed its delivery.
class Writes : public Delivery {
 public:
  explicit Writes(Channel& channel)
      : Delivery(channel),
        ordered_(channel.endpoint().provider().orders_writes()),
        // shm promises the order, but copies a long write in steps that a signal can overtake.
        must_wait_(!ordered_ || channel.endpoint().provider().is_shared_memory()) {}

  void send(const Round& round, std::uint64_t count) override {
    for (std::uint64_t i = 0; i < count; ++i) {
      channel_.pace(round.point.bytes);
      channel_.write(round.slot(i), round.point.bytes, {.delivered = !ordered_, .more = i + 1 < count});
    }
    if (must_wait_) channel_.await_transmits();
    channel_.signal();
  }
  void expect(const Round& /*round*/, std::uint64_t /*count*/) override { channel_.expect_signal(); }
  void await(const Round& /*round*/, std::uint64_t /*count*/) override { channel_.await_receives(1); }

 private:
  bool ordered_;
  bool must_wait_;
};

/// Each write carries its number to the target's completion queue.
class WritesWithData : public Delivery {
 public:
  explicit WritesWithData(Channel& channel)
      : Delivery(channel),
        counts_(channel.endpoint().counts()),
        takes_receive_(channel.endpoint().provider().remote_data_takes_receive()) {}

  void send(const Round& round, std::uint64_t count) override {
    for (std::uint64_t i = 0; i < count; ++i) {
      channel_.pace(round.point.bytes);
      channel_.write(round.slot(i), round.point.bytes, {.data = ++sent_, .more = i + 1 < count});
    }
  }
  void expect(const Round& /*round*/, std::uint64_t count) override {
    for (std::uint64_t i = 0; takes_receive_ && i < count; ++i) channel_.expect_signal();
  }
  void await(const Round& /*round*/, std::uint64_t count) override {
    if (takes_receive_) channel_.await_receives(count);
    for (std::uint64_t i = 0; i < count; ++i) expected_sum_ += static_cast<std::uint32_t>(++expected_);
    channel_.poll_rarely_until(counts_.remote_writes, expected_);
    channel_.until([&] { return counts_.remote_writes >= expected_; }, Channel::Awaiting::receives);
  }
  bool report(Totals& totals) override {
    if (std::exchange(expected_sum_, counts_.remote_data_sum) != counts_.remote_data_sum) ++totals.wrong;
    return false;
  }

 private:
  const transport::Endpoint::Counts& counts_;
  bool takes_receive_;
  std::uint32_t sent_ = 0;
  std::uint64_t expected_ = 0;
  std::uint32_t expected_sum_ = 0;
};

/// The target watches the last byte of each slot for a marker that changes with every turn.
class PolledWrites : public Delivery {
 public:
  using Delivery::Delivery;

  void prepare(const Round& round) override {
    for (std::uint64_t slot = 0; slot < round.group; ++slot) {
      channel_.incoming(slot, round.point.bytes).back() = marker(turns_received_);
    }
  }
  void send(const Round& round, std::uint64_t count) override {
    channel_.await_transmits();  // the provider owns the previous marker until then
    ++turns_sent_;
    for (std::uint64_t slot = 0; slot < count; ++slot) {
      channel_.pace(round.point.bytes);
      channel_.outgoing(slot, round.point.bytes).back() = marker(turns_sent_);
      channel_.write(slot, round.point.bytes, {.more = slot + 1 < count});
    }
  }
  void expect(const Round& /*round*/, std::uint64_t /*count*/) override {}
  void await(const Round& round, std::uint64_t count) override {
    const std::byte expected = marker(++turns_received_);
    for (std::uint64_t slot = 0; slot < count; ++slot) {
      const Channel::Bytes arriving = channel_.incoming(slot, round.point.bytes);
      // The acquire keeps ARM from loading the body first. It cannot make the body land first: see
      // await_body.
      const std::atomic_ref last(arriving.back());
      channel_.until([&] { return last.load(std::memory_order_acquire) == expected; });
      if (round.verify)
        await_body({other(channel_.side()), round.serial, slot}, arriving.first(arriving.size() - 1));
    }
  }
  bool report(Totals& totals) override {
    totals += std::exchange(found_, {});
    return true;
  }

 private:
  static std::byte marker(std::uint64_t turn) { return static_cast<std::byte>(turn); }

  /// Bytes that are still not right long after their marker are wrong, not late.
  void await_body(const Payload& payload, Channel::ConstBytes body) {
    std::uint64_t wrong = payload.count_wrong(body);
    if (wrong == 0) return;
    const Clock::time_point end =
        Clock::now() + std::min<Duration>(channel_.timeout() / 4, std::chrono::seconds(1));
    channel_.until([&] {
      const bool late = Clock::now() > end;
      wrong = payload.count_wrong(body);
      return wrong == 0 || late;
    });
    found_.wrong += wrong;
    found_.early_markers += wrong == 0 ? 1 : 0;
  }

  std::uint64_t turns_sent_ = 0;
  std::uint64_t turns_received_ = 0;
  Totals found_;
};

}  // namespace

std::unique_ptr<Delivery> make_delivery(Channel& channel) {
  const RunConfig& config = channel.config();
  if (channel.is_staged()) return make_staged_delivery(channel);
  if (config.pattern == Pattern::poll) return std::make_unique<PolledWrites>(channel);
  if (config.is_rma(RmaOp::write)) return std::make_unique<Writes>(channel);
  if (config.is_rma(RmaOp::writedata)) return std::make_unique<WritesWithData>(channel);
  return std::make_unique<Messages>(channel);
}

}  // namespace fabmark::bench
