#include "bench/p2p/loops/reliable_loop.hpp"

#include <algorithm>

#include "bench/p2p/loops/payload.hpp"
#include "util/units.hpp"

namespace fabmark::bench {

std::uint64_t slots_size(const RunConfig& config) {
  // A checked window of large messages is cut short, so that checking never multiplies the memory needed.
  const std::uint64_t stride = Channel::stride(config.largest, 0);
  const std::uint64_t whole = config.group() * stride;
  if (config.takes_turns() || config.benchmark == Benchmark::atomic) return whole;
  return std::max(stride, std::min(whole, 64 * MiB));
}

void ReliableLoop::handshake() {
  channel_.expect_signal();
  if (channel_.is_client()) channel_.signal();
  channel_.await_receives(1);
  if (!channel_.is_client()) channel_.signal();
}

std::uint64_t ReliableLoop::group_of(const RunPoint& point, bool verify) const {
  if (point.one_at_a_time) return 1;
  return verify ? std::min(config().group(), slots_size(config()) / Channel::stride(point.bytes, 0))
                : config().group();
}

// Stopping the clock between windows would let a link's buffers drain for free, and flatter the rate.
bool ReliableLoop::checks_inside_clock() const {
  return config().benchmark != Benchmark::atomic &&
         (config().pattern == Pattern::window || config().pattern == Pattern::stream);
}

std::string ReliableLoop::caveat(const RunPoint& point, bool verify) const {
  if (!verify || !checks_inside_clock()) return "";
  return fmt::format("the time includes a check after every {}", group_of(point, true));
}

Totals ReliableLoop::run(const RunPoint& point, const Batch& batch, Histogram& samples) {
  const std::uint64_t directions = config().takes_turns() || config().bidirectional ? 2 : 1;
  const std::uint64_t total = batch.iterations * config().burst;
  const std::uint64_t group = group_of(point, batch.verify);
  const std::uint64_t per_round = batch.verify ? group : total;
  const bool inclusive = batch.verify && checks_inside_clock();

  Totals totals{.iterations = batch.iterations, .transfers = directions * total};
  Stopwatch watch(&samples, channel_.pacer());
  Stopwatch ignored;
  if (inclusive) watch.start();
  for (std::uint64_t done = 0; done < total; done += per_round) {
    const Round round{point, ++serial_, std::min(per_round, total - done), group, batch.verify};
    run_round(round, inclusive ? ignored : watch, totals);
    if (inclusive) watch.lap(directions * round.count);
  }
  totals.bytes = totals.transfers * point.bytes;
  watch.set_times(totals);
  channel_.finish_pacing();
  return totals;
}

void ReliableLoop::run_round(const Round& round, Stopwatch& watch, Totals& totals) {
  prepare(round);
  if (channel_.is_client()) channel_.expect_signal();
  transfer(round, watch);
  channel_.await_transmits();
  // Some providers only queue an inject, and the peer's clock may be waiting for it.
  channel_.poll();
  check(round, totals);
}

void ReliableLoop::start_together(Stopwatch& watch) {
  if (!channel_.is_client()) return channel_.signal();
  channel_.await_receives(1);
  watch.start();
}

void ReliableLoop::prepare(const Round& round) {
  const Side side = channel_.side();
  const std::uint64_t bytes = round.point.bytes;
  compute::HostView& view = channel_.buffers().view;
  for (std::uint64_t slot = 0; round.verify && slot < round.count; ++slot) {
    const auto poison = [&](Channel::Bytes room) {
      Payload(other(side), round.serial, slot_seed(slot)).poison(room);
    };
    const auto fill = [&](Channel::Bytes room) { Payload(side, round.serial, slot_seed(slot)).fill(room); };
    if (config().is_source(other(side))) view.write(channel_.incoming(slot, bytes), poison);
    if (config().is_source(side)) view.write(channel_.outgoing(slot, bytes), fill);
  }
}

void ReliableLoop::check(const Round& round, Totals& totals) {
  const Side sender = other(channel_.side());
  for (std::uint64_t slot = 0; round.verify && config().is_source(sender) && slot < round.count; ++slot) {
    const Channel::ConstBytes arrived =
        channel_.buffers().view.read(channel_.incoming(slot, round.point.bytes));
    totals.wrong += Payload(sender, round.serial, slot_seed(slot)).count_wrong(arrived);
  }
}

}  // namespace fabmark::bench
