// Reads, confirmed writes and atomics: their completion at the origin proves that the data has arrived.
#include <algorithm>

#include "bench/p2p/loops/atomic_model.hpp"
#include "bench/p2p/loops/reliable_loop.hpp"

namespace fabmark::bench {
namespace {

class OneSided : public ReliableLoop {
 public:
  using ReliableLoop::ReliableLoop;

 protected:
  virtual void after_group(const Round& /*round*/) {}

  virtual void start(const Round& round, std::uint64_t index, bool more) {
    if (config().rma_op == RmaOp::read) return channel().read(round.slot(index), round.point.bytes, more);
    channel().write(round.slot(index), round.point.bytes, {.delivered = true, .more = more});
  }

 private:
  /// A side that starts transfers signals when they are done. With both at work, the client's first signal
  /// starts the server, and the client's clock runs until the server is done too.
  void transfer(const Round& round, Stopwatch& watch) final {
    const bool client = channel().is_client();
    const bool both = config().bidirectional;
    if (!client) channel().expect_signal();
    if (both) channel().expect_signal();
    start_together(watch);
    if (both) client ? channel().signal() : channel().await_receives(1);

    for (std::uint64_t done = 0; (client || both) && done < round.count; done += round.group) {
      const std::uint64_t count = std::min(round.group, round.count - done);
      for (std::uint64_t i = 0; i < count; ++i) {
        channel().pace(round.point.bytes);
        start(round, i, i + 1 < count);
      }
      after_group(round);
      channel().await_transmits();
      if (client && both && done + count == round.count) channel().await_receives(1);
      watch.lap(both ? 2 * count : count);
    }
    if (client || both) channel().signal();
    if (!client) channel().await_receives(1);
  }
};

/// Each operation of a group has a target of its own, since providers need not keep their order.
class Atomics : public OneSided {
 public:
  explicit Atomics(Channel& channel)
      : OneSided(channel), unconfirmed_(channel.endpoint().provider().defects().confirms_no_atomics) {}

  std::string caveat(const RunPoint& point, bool /*verify*/) const override {
    return needs_read(point) ? "each base operation is confirmed by an atomic read behind it" : "";
  }

 private:
  bool needs_read(const RunPoint& point) const {
    return unconfirmed_ && point.atomic.form == transport::AtomicForm::base;
  }

  /// Confirms the group by an atomic read, which works as the only provider with this defect runs operations
  /// in order. The read may use a result slot, since base operations have no result.
  void after_group(const Round& round) override {
    if (!needs_read(round.point)) return;
    const transport::AtomicBuffers buffers{1, local(round, 0, 0).data(), nullptr, local(round, 0, 2).data()};
    channel().atomic({transport::AtomicForm::fetch, transport::AtomicOp::read, transport::AtomicType::uint8},
                     buffers, 0, 1);
  }

  Channel::Bytes local(const Round& round, std::uint64_t slot, std::uint64_t part) const {
    return channel().outgoing(atomic_buffers * slot + part, round.point.bytes);
  }

  static AtomicModel model(const Round& round, std::uint64_t slot) {
    return {round.point.atomic, round.serial * max_window + slot, !round.verify};
  }

  void start(const Round& round, std::uint64_t slot, bool /*more*/) override {
    const RunPoint& point = round.point;
    const transport::AtomicBuffers buffers{point.bytes / size_of(point.atomic.type),
                                           local(round, slot, 0).data(), local(round, slot, 1).data(),
                                           local(round, slot, 2).data()};
    channel().atomic(point.atomic, buffers, slot, point.bytes);
  }

  void prepare(const Round& round) override {
    for (std::uint64_t slot = 0; slot < std::min(round.group, round.count); ++slot) {
      if (channel().is_client()) {
        model(round, slot).fill_origin(local(round, slot, 0), local(round, slot, 1), local(round, slot, 2));
      } else {
        model(round, slot).fill_target(channel().incoming(slot, round.point.bytes));
      }
    }
  }

  void check(const Round& round, Totals& totals) override {
    for (std::uint64_t slot = 0; round.verify && slot < round.count; ++slot) {
      totals.wrong += channel().is_client()
                          ? model(round, slot).wrong_results(local(round, slot, 2))
                          : model(round, slot).wrong_targets(channel().incoming(slot, round.point.bytes));
    }
  }

  bool unconfirmed_;
};

}  // namespace

std::unique_ptr<Loop> make_one_sided_loop(Channel& channel) {
  if (channel.config().benchmark == Benchmark::atomic) return std::make_unique<Atomics>(channel);
  return std::make_unique<OneSided>(channel);
}

}  // namespace fabmark::bench
