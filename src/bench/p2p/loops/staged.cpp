#include "bench/p2p/loops/staged.hpp"

#include <utility>

#include "compute/device/staging.hpp"

namespace fabmark {
namespace {

/// Pieces share the link's ordered receives with signals. So no earlier signal may be outstanding in send()
/// or await(), and a later one gets its receive only after the last piece has.
class StagedMessages : public Carrier, Staging::Wire {
 public:
  explicit StagedMessages(Link& link)
      : Carrier(link),
        sends_(std::min(Staging::most_tiles, link.most_in_flight())),
        staging_(*link.device(), *this, link.buffers().outgoing.wire.bytes(),
                 link.buffers().incoming.wire.bytes(), sends_.size()) {}

  void prepare(const Round& round) override {
    const std::uint64_t bytes = round.point.bytes;
    staging_.begin({link_.outgoing(0, bytes).data(), link_.incoming(0, bytes).data(), bytes,
                    round.slot(1) * Link::stride(bytes, 0)});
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
  void send_piece(std::size_t tile, Link::Bytes piece) override {
    link_.send(piece);
    sends_[tile] = &link_.last_transmit();
  }
  bool has_sent(std::size_t tile) override { return sends_[tile]->done(); }
  void expect_piece(Link::Bytes room) override { link_.receive(room); }
  bool take_arrival() override {
    if (!link_.next_receive().done()) return false;
    link_.await_receives(1);
    return true;
  }

  template <class Condition>
  void advance_until(const Condition& holds) try {
    link_.until([&] {
      staging_.advance();
      if (staging_.room_for_all() && std::exchange(signal_due_, false)) link_.expect_signal();
      return holds();
    });
  } catch (const Silence&) {
    if (staging_.is_copying()) fail_stalled(*link_.device(), link_.timeout());
    throw;
  }

  std::vector<const Operation*> sends_;  // by tile
  Staging staging_;
  std::uint64_t awaited_ = 0;
  bool signal_due_ = false;
};

}  // namespace

std::unique_ptr<Carrier> make_staged_carrier(Link& link) { return std::make_unique<StagedMessages>(link); }

}  // namespace fabmark
