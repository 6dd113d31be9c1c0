#include <utility>

#include "bench/p2p/loops/delivery.hpp"
#include "compute/device/staging.hpp"

namespace fabmark::bench {
namespace {

/// Pieces share the channel's ordered receives with signals. So no earlier signal may be outstanding in
/// send() or await(), and a later one gets its receive only after the last piece has.
class StagedMessages : public Delivery, compute::Staging::Wire {
 public:
  explicit StagedMessages(Channel& channel)
      : Delivery(channel),
        sends_(std::min(compute::Staging::most_slots, channel.most_in_flight())),
        staging_(*channel.device(), *this, channel.buffers().outgoing.registered.bytes(),
                 channel.buffers().incoming.registered.bytes(), sends_.size()) {}

  void prepare(const Round& round) override {
    const std::uint64_t bytes = round.point.bytes;
    staging_.begin({channel_.outgoing(0, bytes).data(), channel_.incoming(0, bytes).data(), bytes,
                    round.slot(1) * Channel::stride(bytes, 0)});
    awaited_ = 0;
  }
  void send(const Round& /*round*/, std::uint64_t count) override {
    staging_.send(count);
    advance_until([this] { return staging_.all_on_wire(); });
  }
  void expect(const Round& /*round*/, std::uint64_t count) override {
    staging_.expect(count);
    staging_.make_room();
  }
  void expect_signal_behind() override { signal_due_ = true; }
  void await(const Round& /*round*/, std::uint64_t count) override {
    awaited_ += count;
    advance_until([this] { return staging_.arrived() >= awaited_; });
  }

 private:
  void send_piece(std::size_t slot, Channel::Bytes piece) override {
    channel_.send(piece);
    sends_[slot] = &channel_.last_transmit();
  }
  bool has_sent(std::size_t slot) override { return sends_[slot]->done(); }
  void expect_piece(Channel::Bytes room) override { channel_.receive(room); }
  bool take_arrival() override {
    if (!channel_.next_receive().done()) return false;
    channel_.await_receives(1);
    return true;
  }

  template <class Condition>
  void advance_until(const Condition& holds) try {
    channel_.until([&] {
      staging_.advance();
      if (staging_.room_for_all() && std::exchange(signal_due_, false)) channel_.expect_signal();
      return holds();
    });
  } catch (const bootstrap::Timeout&) {
    if (staging_.is_copying()) fail_stalled(*channel_.device(), channel_.timeout());
    throw;
  }

  std::vector<const transport::Operation*> sends_;  // by slot
  compute::Staging staging_;
  std::uint64_t awaited_ = 0;
  bool signal_due_ = false;
};

}  // namespace

std::unique_ptr<Delivery> make_staged_delivery(Channel& channel) {
  return std::make_unique<StagedMessages>(channel);
}

}  // namespace fabmark::bench
