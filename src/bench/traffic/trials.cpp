#include "bench/traffic/trials.hpp"

#include <algorithm>
#include <cmath>

#include "bench/launch/common_start.hpp"

namespace fabmark::bench {
namespace {

/// A timed batch is long enough for this many messages of the slowest flow. With fewer, the rates would
/// mostly show in which order the flows got their first turn on a link that they share.
constexpr std::uint64_t fewest_messages = 8;

/// What a flow delivered in `time`, at the rate that it had until its last counted arrival.
Totals share_of(const Load::Arrivals& flow, std::uint64_t bytes, Clock::time_point begin, Duration time) {
  const double part = in_seconds(time) / in_seconds(std::max<Duration>(flow.last - begin, time));
  const double messages = static_cast<double>(flow.count) * part;
  return {.transfers = static_cast<std::uint64_t>(std::ceil(messages)),
          .bytes = static_cast<std::uint64_t>(messages * static_cast<double>(bytes)),
          .wrong = flow.wrong,
          .transfer_time =
              std::chrono::round<Duration>(time * (messages > 0 ? std::ceil(messages) / messages : 1)),
          .began = begin,
          .ended = begin + time};
}

/// Runs the load and the probe until both are done, and at least until `end`, since other ranks' pings may
/// still come. The heartbeat ends a job in which nothing moves.
void poll_until_done(coll::Context& context, Load* load, LatencyProbe* probe, Clock::time_point end) {
  coll::Network& network = context.network();
  bootstrap::Activity& activity = context.bootstrap().activity();
  const bootstrap::Activity::Waiting waiting(activity);
  for (Deadline pause = context.bootstrap().deadline();;) {
    bool moved = network.progress();
    const Clock::time_point now = Clock::now();
    if (load != nullptr) load->advance(now);
    if (probe != nullptr) moved = probe->advance() || moved;
    std::optional<bootstrap::Awaited> awaited = load != nullptr ? load->awaited() : std::nullopt;
    if (!awaited && probe != nullptr) awaited = probe->awaited();
    if (!awaited && now >= end) return;

    const auto [rank, rail] = awaited.value_or(bootstrap::Awaited());
    context.bootstrap().set_awaited(rank, rail);
    if (moved || !awaited) activity.note_progress();
    moved ? pause.restart() : static_cast<void>(pause.idle());
  }
}

}  // namespace

LoadTrial::LoadTrial(coll::Context& context, const TimingOptions& timing, const Flows& flows,
                     std::uint64_t bytes, std::uint64_t window)
    : context_(context), timing_(timing), flows_(flows), bytes_(bytes) {
  context.bootstrap().together([&] { load_.emplace(context, flows, bytes, window, timing.verify); });
}

/// How long a batch runs, or nothing if it counts its messages. Batches are few and long, since each starts
/// with empty queues.
std::optional<Duration> LoadTrial::time_for(const Batch& batch, bool keeps_samples) const {
  if (batch.phase != Phase::timing || timing_.iterations) return std::nullopt;
  Duration time = timing_.interval.value_or(timing_.duration);
  if (keeps_samples) time = std::min<Duration>(time, message_time_ * batch.iterations);
  return std::max<Duration>(time, message_time_ * fewest_messages);
}

Totals LoadTrial::run(const Batch& batch, Histogram& samples) {
  const Clock::time_point called = Clock::now();
  const std::optional<Duration> time = time_for(batch, samples.keeps_samples());
  stretched_ = stretched_ || (timing_.interval && time > timing_.interval);
  Histogram own_samples = samples.empty_like();
  load_->prepare(time ? std::nullopt : std::optional(batch.iterations), batch.verify);
  CommonStart meter(context_);
  const Clock::time_point begin = meter.start_together();
  load_->start(begin, time ? begin + *time : Clock::time_point::max(), &own_samples);
  poll_until_done(context_, &*load_, nullptr, begin);

  std::map<std::size_t, Totals> own;  // only a flow's receiver knows its figures
  for (const Load::Arrivals& flow : load_->arrivals()) {
    own[flow.index] = share_of(flow, bytes_, begin, time.value_or(flow.last - begin));
    own[flow.index].wall = time.value_or(Clock::now() - called);
  }
  Totals totals = meter.total(flows_.size(), own);
  meter.pool(own_samples, samples);
  totals.iterations = std::max<std::uint64_t>(totals.transfers / flows_.size(), 1);
  const auto slowest = std::ranges::min(totals.flows, {}, &FlowShare::bytes).bytes;
  const auto each = std::chrono::round<Duration>(
      totals.elapsed *
      (static_cast<double>(bytes_) / static_cast<double>(std::max<std::uint64_t>(slowest, bytes_))));
  message_time_ = time ? std::min(message_time_, each) : each;  // a stall must not stretch the next batch
  return totals;
}

void LoadTrial::describe(const Totals& /*totals*/, Result& row) const {
  if (stretched_)
    results::add_note(
        row.run_note,
        fmt::format("an interval lasts for at least {} messages of the slowest stream", fewest_messages));
  if (timing_.verify) results::add_note(row.run_note, "the time includes checking");
}

Totals ProbeTrial::run(const Batch& batch, Histogram& samples) {
  const bool timed = batch.phase == Phase::timing;
  Load* load = timed ? load_ : nullptr;
  const Duration time = timed ? timing_.duration : std::chrono::milliseconds(10);
  Histogram own_samples = samples.empty_like();
  if (load != nullptr) load->prepare(std::nullopt, timing_.verify);
  CommonStart meter(context_);
  const Clock::time_point begin = meter.start_together();
  const Duration lead = load != nullptr ? time / 5 : Duration();  // in which the load fills the queues
  if (load != nullptr) load->start(begin, begin + lead + time, nullptr);
  probe_.start(begin + lead, begin + lead + time, timed ? &own_samples : nullptr);
  poll_until_done(context_, load, &probe_, begin + lead + time);

  Totals own = probe_.totals();
  for (const Load::Arrivals& flow : load != nullptr ? load->arrivals() : std::vector<Load::Arrivals>())
    own.wrong += flow.wrong;
  const Totals all = meter.total(context_.bootstrap().size(), {{context_.bootstrap().rank(), own}});
  meter.pool(own_samples, samples);
  return {.iterations = all.transfers / 2,
          .transfers = all.transfers,
          .bytes = all.bytes,
          .wrong = all.wrong,
          .elapsed = time,
          .wall = time,
          .transfer_time = all.transfer_time};
}

}  // namespace fabmark::bench
