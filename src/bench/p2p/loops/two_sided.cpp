// The patterns in which the receiver takes part.
#include <algorithm>

#include "bench/p2p/loops/delivery.hpp"

namespace fabmark::bench {
namespace {

/// The groups that a side will receive in a round, with receives posted ahead of them. With `most_ahead` 0,
/// as under -r, a group's receives are posted only when it is awaited.
class ReceiveWindow {
 public:
  ReceiveWindow(Delivery& delivery, const Round& round, std::uint64_t most_ahead)
      : delivery_(delivery), round_(round), most_ahead_(most_ahead) {
    post_ahead();
  }

  /// Call before letting the peer send its next group.
  void post_next() { post(std::min<std::uint64_t>(most_ahead_, 1)); }

  /// Call afterwards, while that group is on its way.
  void post_ahead() { post(most_ahead_); }

  void await_group() {
    if (most_ahead_ == 0) {
      delivery_.await_sent();
      post(1);
    }
    const std::uint64_t count = std::min(round_.group, round_.count - arrived_);
    delivery_.await(round_, count);
    arrived_ += count;
  }

  bool all_posted() const { return posted_ == round_.count; }
  bool all_arrived() const { return arrived_ == round_.count; }

 private:
  void post(std::uint64_t groups) {
    while (!all_posted() && posted_ - arrived_ < groups * round_.group) {
      const std::uint64_t count = std::min(round_.group, round_.count - posted_);
      delivery_.expect(round_, count);
      posted_ += count;
    }
  }

  Delivery& delivery_;
  const Round& round_;
  std::uint64_t most_ahead_;
  std::uint64_t posted_ = 0;
  std::uint64_t arrived_ = 0;
};

class TwoSided : public ReliableLoop {
 public:
  explicit TwoSided(Channel& channel) : ReliableLoop(channel), delivery_(make_delivery(channel)) {
    const bool room_for_two = 2 * config().group() + 2 <= channel.endpoint().limits().receive_queue;
    // In a stream a later group can finish first, which a counter would take for the earlier one.
    const bool counted_stream =
        config().pattern == Pattern::stream && config().completion == Completion::counter;
    groups_ahead_ = config().fabtests.late_receives ? 0 : room_for_two && !counted_stream ? 2 : 1;
  }

  std::string caveat(const RunPoint& point, bool verify) const override {
    if (config().pattern != Pattern::poll) return ReliableLoop::caveat(point, verify);
    return verify ? "the time includes checking the bytes before each marker"
                  : "timed to the last byte, which need not land last";
  }

 private:
  void prepare(const Round& round) override {
    ReliableLoop::prepare(round);
    delivery_->prepare(round);
  }

  void check(const Round& round, Totals& totals) override {
    if (!delivery_->report(totals)) ReliableLoop::check(round, totals);
  }

  void transfer(const Round& round, Stopwatch& watch) override {
    const bool stream = config().pattern == Pattern::stream;
    if (config().bidirectional)
      return stream ? stream_both_ways(round, watch) : windows_both_ways(round, watch);
    if (!channel().is_client()) return answer(round, watch);
    if (config().takes_turns())
      return channel().pacer() != nullptr ? paced_ping(round, watch) : ping(round, watch);
    stream ? send_stream(round, watch) : send_windows(round, watch);
  }

  void ping(const Round& round, Stopwatch& watch) {
    ReceiveWindow replies(*delivery_, round, groups_ahead_);
    start_together(watch);
    for (bool first = true; !replies.all_arrived(); first = false) {
      replies.post_next();
      delivery_->send(round, round.group);
      // Posting takes a lock that the server's reply needs too, so that comes before the clock.
      replies.post_ahead();
      first ? watch.set_aside() : watch.lap(2 * round.group);
      replies.await_group();
    }
    watch.last_lap(2 * round.group);
  }

  void paced_ping(const Round& round, Stopwatch& watch) {
    ReceiveWindow replies(*delivery_, round, groups_ahead_);
    start_together(watch);
    while (!replies.all_arrived()) {
      replies.post_next();
      delivery_->send(round, round.group);
      replies.await_group();
      watch.lap(2 * round.group);
    }
  }

  void send_windows(const Round& round, Stopwatch& watch) {
    start_together(watch);
    for (std::uint64_t sent = 0; sent < round.count; sent += round.group) {
      const std::uint64_t count = std::min(round.group, round.count - sent);
      channel().expect_signal();
      delivery_->send(round, count);
      channel().await_receives(1);
      watch.lap(count);
    }
  }

  void send_stream(const Round& round, Stopwatch& watch) {
    channel().expect_signal();
    start_together(watch);
    for (std::uint64_t sent = 0; sent < round.count; sent += round.group) {
      const std::uint64_t count = std::min(round.group, round.count - sent);
      delivery_->send(round, count);
      if (sent + count == round.count) channel().await_receives(1);
      watch.lap(count);
    }
  }

  /// The server's part in the three patterns above.
  void answer(const Round& round, Stopwatch& watch) {
    ReceiveWindow receives(*delivery_, round, groups_ahead_);
    start_together(watch);
    while (!receives.all_arrived()) {
      receives.await_group();
      receives.post_next();
      if (config().takes_turns()) {
        delivery_->send(round, round.group);
      } else if (config().pattern != Pattern::stream || receives.all_arrived()) {
        channel().signal();
      }
      receives.post_ahead();
    }
  }

  /// The client's signal opens each window, and the server's closes it once the server has all of its part.
  void windows_both_ways(const Round& round, Stopwatch& watch) {
    const bool client = channel().is_client();
    const auto expect_window = [&](std::uint64_t count) {
      if (!client) channel().expect_signal();
      delivery_->expect(round, count);
      if (client) delivery_->expect_signal_behind();
    };
    std::uint64_t count = std::min(round.group, round.count);
    expect_window(count);
    start_together(watch);
    for (std::uint64_t left = round.count; left > 0;) {
      client ? channel().signal() : channel().await_receives(1);
      delivery_->send(round, count);
      delivery_->await(round, count);
      if (client) {
        channel().await_receives(1);
        watch.lap(2 * count);
      }
      left -= count;
      count = std::min(round.group, left);
      if (left > 0) expect_window(count);
      if (!client) channel().signal();
    }
  }

  /// As above, with one signal each for the whole round.
  void stream_both_ways(const Round& round, Stopwatch& watch) {
    const bool client = channel().is_client();
    if (!client) channel().expect_signal();
    ReceiveWindow receives(*delivery_, round, groups_ahead_);
    start_together(watch);
    client ? channel().signal() : channel().await_receives(1);
    for (std::uint64_t sent = 0; sent < round.count; sent += round.group) {
      const std::uint64_t count = std::min(round.group, round.count - sent);
      const bool last = sent + count == round.count;
      receives.post_ahead();
      if (last && client) delivery_->expect_signal_behind();
      delivery_->send(round, count);
      receives.await_group();
      if (last) client ? channel().await_receives(1) : channel().signal();
      watch.lap(2 * count);
    }
  }

  std::unique_ptr<Delivery> delivery_;
  std::uint64_t groups_ahead_;
};

}  // namespace

std::unique_ptr<Loop> make_two_sided_loop(Channel& channel) { return std::make_unique<TwoSided>(channel); }

}  // namespace fabmark::bench
