#include "bench/traffic/load.hpp"

#include <algorithm>
#include <utility>

#include "util/units.hpp"

namespace fabmark::bench {
namespace {

transport::Tag data_tag(const Flow& flow) { return coll::Rail::tag(flow.from, 1, 0); }
transport::Tag credit_tag(const Flow& flow) { return coll::Rail::tag(flow.to, 2, 0); }

template <class Plain>
std::span<std::byte> bytes_of(Plain& value) {
  return std::as_writable_bytes(std::span(&value, 1));
}

}  // namespace

Load::Load(coll::Context& context, const Flows& flows, std::uint64_t bytes, std::uint64_t window, bool verify)
    : bootstrap_(context.bootstrap()),
      network_(context.network()),
      rank_(bootstrap_.rank()),
      bytes_(bytes),
      slots_(verify ? window : 1),
      longest_window_(window) {
  const auto is_own = [&](const Flow& flow) { return flow.from == rank_ || flow.to == rank_; };
  const std::uint64_t each = cache_line + slots_ * round_up(bytes, cache_line);
  const std::uint64_t total = std::max<std::uint64_t>(each * std::ranges::count_if(flows, is_own), page_size);
  require_memory(total, fmt::format("the buffers of -S {}", format_bytes(bytes)));
  memory_ = Pages::huge(total);
  regions_ = network_.register_memory({memory_.data(), memory_.size()});
  for (std::size_t i = 0; i < flows.size(); ++i) {
    if (!is_own(flows[i])) continue;
    std::byte* own = memory_.data() + each * ends_.size();
    End& end = ends_.emplace_back();
    end.flow = flows[i];
    end.index = i;
    end.credit = new (own) Credit;
    end.slots = own + cache_line;
    end.operations.resize(window);
  }
}

void Load::prepare(std::optional<std::uint64_t> count, bool verify) {
  ++serial_;
  window_ = verify ? slots_ : longest_window_;
  count_ = count.value_or(UINT64_MAX);
  verify_ = verify;
  started_ = false;
  end_ = Clock::time_point::max();
  for (End& end : ends_) {
    end.given = {};
    end.posted = end.done = end.sampled = 0;
    end.arrivals = {end.index};
    // The heartbeat gets two ticks in which to say that the peer is frozen.
    end.silence = Deadline(bootstrap_.timeout() + 2 * Watchdog::tick);
  }
  advance(Clock::now());
}

void Load::start(Clock::time_point begin, Clock::time_point end, Histogram* samples) {
  started_ = true;
  end_ = end;
  for (End& each : ends_) {
    each.watch = Stopwatch(samples);
    each.watch.start(begin);
  }
}

void Load::advance(Clock::time_point now) {
  for (End& end : ends_) end.flow.from == rank_ ? advance_sender(end) : advance_receiver(end, now);
  if (!started_ || now < next_look_) return;
  next_look_ = now + Watchdog::tick;
  for (End& end : ends_) require_alive(end);
}

/// The heartbeat only ends a job in which nothing moves, so it misses a dead flow beside others that go on.
void Load::require_alive(End& end) {
  if (end.flow.to != rank_ || end.done == end.posted) return;
  if (std::exchange(end.done_at_last_look, end.done) != end.done) end.silence.restart();
  coll::Rail& rail = network_.rail(end.flow.rail);
  if (!end.silence.expired() || end.silence.extend(rail.endpoint().quiet_time(rail.peer(end.flow.from))))
    return;
  fail<FabricError>(
      "no data has moved in one stream for {} s: {} waits for {}{}. Check the link between them, or raise "
      "--timeout",
      in_seconds(bootstrap_.timeout()), bootstrap_.name(rank_), bootstrap_.name(end.flow.from),
      bootstrap_.activity().over(static_cast<int>(end.flow.rail)));
}

void Load::advance_sender(End& end) {
  coll::Rail& rail = network_.rail(end.flow.rail);
  const transport::MemoryRegion& region = regions_[end.flow.rail];
  const transport::Peer peer = rail.peer(end.flow.to);
  if (end.awaits_credit && end.credit_operation.done()) {
    end.given = *end.credit;
    end.awaits_credit = false;
  }
  if (!end.awaits_credit && end.given.is_last == 0) {
    end.awaits_credit = rail.endpoint().post_receive(bytes_of(*end.credit), region, peer,
                                                     credit_tag(end.flow), end.credit_operation);
  }
  while (end.done < end.posted && operation(end, end.done).done()) ++end.done;
  for (; started_ && end.posted < std::min(end.given.messages, end.done + window_); ++end.posted) {
    const std::span<std::byte> data = slot(end, end.posted);
    if (verify_) payload(end, end.posted).fill(data);
    if (!rail.endpoint().post_send(data, region, peer, data_tag(end.flow), operation(end, end.posted))) break;
  }
}

void Load::advance_receiver(End& end, Clock::time_point now) {
  coll::Rail& rail = network_.rail(end.flow.rail);
  take_arrivals(end, now);
  const bool over = now > end_;
  for (; !over && end.posted < std::min(count_, end.done + window_); ++end.posted) {
    const std::span<std::byte> room = slot(end, end.posted);
    if (verify_) payload(end, end.posted).poison(room);
    if (!rail.endpoint().post_receive(room, regions_[end.flow.rail], rail.peer(end.flow.from),
                                      data_tag(end.flow), operation(end, end.posted)))
      break;
  }
  const bool is_last = over || end.posted == count_;
  if (is_last ? end.given.is_last == 0 : end.posted - end.given.messages >= divide_up(window_, 4))
    give_credit(end, is_last);
}

/// A flow is timed until its first arrival after the batch's end, so that no message counts in part.
void Load::take_arrivals(End& end, Clock::time_point now) {
  for (; end.done < end.posted && operation(end, end.done).done(); ++end.done) {
    if (verify_) end.arrivals.wrong += payload(end, end.done).count_wrong(slot(end, end.done));
  }
  if (end.done == end.arrivals.count || end.arrivals.last > end_) return;
  end.arrivals.count = end.done;
  end.arrivals.last = now;
  if (end.done - end.sampled >= window_ || end.done == count_ || now > end_)
    end.watch.lap(end.done - std::exchange(end.sampled, end.done), now);
}

void Load::give_credit(End& end, bool is_last) {
  if (!end.credit_operation.done()) return;
  coll::Rail& rail = network_.rail(end.flow.rail);
  *end.credit = {end.posted, is_last ? 1U : 0U};
  if (rail.endpoint().post_send(bytes_of(*end.credit), regions_[end.flow.rail], rail.peer(end.flow.from),
                                credit_tag(end.flow), end.credit_operation))
    end.given = *end.credit;
}

std::optional<bootstrap::Awaited> Load::awaited() const {
  for (const End& end : ends_) {
    if (end.given.is_last == 0 || end.done < end.given.messages || !end.credit_operation.done())
      return {{end.flow.from == rank_ ? end.flow.to : end.flow.from, static_cast<int>(end.flow.rail)}};
  }
  return std::nullopt;
}

std::vector<Load::Arrivals> Load::arrivals() const {
  std::vector<Arrivals> all;
  for (const End& end : ends_) {
    if (end.flow.to == rank_) all.push_back(end.arrivals);
  }
  return all;
}

/// Unchecked messages share one slot, so that the fabric is measured and not the memory.
std::span<std::byte> Load::slot(const End& end, std::uint64_t message) const {
  return {end.slots + (verify_ ? message % window_ : 0) * round_up(bytes_, cache_line), bytes_};
}

Payload Load::payload(const End& end, std::uint64_t message) const {
  return {Side::client, scramble(serial_ * max_flows + end.index) + message, 0};
}

}  // namespace fabmark::bench
