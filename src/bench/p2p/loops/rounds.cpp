#include "bench/p2p/loops/rounds.hpp"

#include <algorithm>

#include "bench/p2p/loops/payload.hpp"
#include "util/units.hpp"

namespace fabmark {

std::uint64_t round_area(const RunPlan& plan) {
  // A checked window of large messages is cut short, so that checking never multiplies the memory needed.
  const std::uint64_t stride = Link::stride(plan.largest, 0);
  const std::uint64_t whole = plan.group() * stride;
  if (plan.takes_turns() || plan.benchmark == Benchmark::atomic) return whole;
  return std::max(stride, std::min(whole, 64 * MiB));
}

void Rounds::greet() {
  link_.expect_signal();
  if (link_.is_client()) link_.signal();
  link_.await_receives(1);
  if (!link_.is_client()) link_.signal();
}

std::uint64_t Rounds::group_of(const RunPoint& point, bool verify) const {
  if (point.one_at_a_time) return 1;
  return verify ? std::min(plan().group(), round_area(plan()) / Link::stride(point.bytes, 0))
                : plan().group();
}

// Stopping the clock between windows would let a link's buffers drain for free, and flatter the rate.
bool Rounds::checks_inside_clock() const {
  return plan().benchmark != Benchmark::atomic &&
         (plan().pattern == Pattern::window || plan().pattern == Pattern::stream);
}

std::string Rounds::caveat(const RunPoint& point, bool verify) const {
  if (!verify || !checks_inside_clock()) return "";
  return fmt::format("the time includes a check after every {}", group_of(point, true));
}

Tally Rounds::run(const RunPoint& point, const Batch& batch, Histogram& samples) {
  const std::uint64_t directions = plan().takes_turns() || plan().bidirectional ? 2 : 1;
  const std::uint64_t total = batch.iterations * plan().burst;
  const std::uint64_t group = group_of(point, batch.verify);
  const std::uint64_t per_round = batch.verify ? group : total;
  const bool inclusive = batch.verify && checks_inside_clock();

  Tally tally{.iterations = batch.iterations, .transfers = directions * total};
  Stopwatch watch(&samples);
  Stopwatch ignored;
  if (inclusive) watch.start();
  for (std::uint64_t done = 0; done < total; done += per_round) {
    const Round round{point, ++serial_, std::min(per_round, total - done), group, batch.verify};
    play_round(round, inclusive ? ignored : watch, tally);
    if (inclusive) watch.lap(directions * round.count);
  }
  tally.bytes = tally.transfers * point.bytes;
  tally.elapsed = watch.elapsed();
  return tally;
}

void Rounds::play_round(const Round& round, Stopwatch& watch, Tally& tally) {
  prepare(round);
  if (link_.is_client()) link_.expect_signal();
  play(round, watch);
  link_.await_transmits();
  // Some providers only queue an inject, and the peer's clock may be waiting for it.
  link_.poll();
  check(round, tally);
}

void Rounds::line_up(Stopwatch& watch) {
  if (!link_.is_client()) return link_.signal();
  link_.await_receives(1);
  watch.start();
}

void Rounds::prepare(const Round& round) {
  const Side side = link_.side();
  const std::uint64_t bytes = round.point.bytes;
  HostView& view = link_.buffers().view;
  for (std::uint64_t slot = 0; round.verify && slot < round.count; ++slot) {
    const auto poison = [&](Link::Bytes room) { Payload(other(side), round.serial, slot).poison(room); };
    const auto fill = [&](Link::Bytes room) { Payload(side, round.serial, slot).fill(room); };
    if (plan().is_source(other(side))) view.write(link_.incoming(slot, bytes), poison);
    if (plan().is_source(side)) view.write(link_.outgoing(slot, bytes), fill);
  }
}

void Rounds::check(const Round& round, Tally& tally) {
  const Side sender = other(link_.side());
  for (std::uint64_t slot = 0; round.verify && plan().is_source(sender) && slot < round.count; ++slot) {
    const Link::ConstBytes arrived = link_.buffers().view.read(link_.incoming(slot, round.point.bytes));
    tally.wrong += Payload(sender, round.serial, slot).count_wrong(arrived);
  }
}

}  // namespace fabmark
