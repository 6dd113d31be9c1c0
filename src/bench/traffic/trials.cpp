#include "bench/traffic/trials.hpp"

#include <algorithm>
#include <tuple>

namespace fabmark::bench {
namespace {

/// A flow's last message is cut off by the end of the batch and does not count, so a batch is long enough for
/// this many. That keeps the loss near 2%.
constexpr std::uint64_t fewest_messages = 24;

/// Runs the load and the probe until both are done, and at least until `end`, since other ranks' pings may
/// still come. The heartbeat ends a job in which nothing moves.
void poll_until_done(Job& job, Load* load, LatencyProbe* probe, Clock::time_point end) {
  coll::Network& network = job.context().network();
  bootstrap::Activity& activity = job.bootstrap().activity();
  const bootstrap::Activity::Waiting waiting(activity);
  for (Deadline pause = job.bootstrap().deadline();;) {
    bool moved = network.progress();
    const Clock::time_point now = Clock::now();
    if (load != nullptr) load->advance(now);
    if (probe != nullptr) moved = probe->advance() || moved;
    std::optional<int> awaited = load != nullptr ? load->awaited() : std::nullopt;
    if (!awaited && probe != nullptr) awaited = probe->awaited();
    if (!awaited && now >= end) return;

    job.bootstrap().set_awaited(awaited.value_or(-1));
    if (moved || !awaited) activity.note_progress();
    moved ? pause.restart() : static_cast<void>(pause.idle());
  }
}

std::uint64_t sum_over_ranks(Job& job, std::uint64_t own) {
  return static_cast<std::uint64_t>(job.bootstrap().reduce(static_cast<std::int64_t>(own), MPI_SUM));
}

Duration longest_on_any_rank(Job& job, Duration own) {
  return Duration(job.bootstrap().reduce(own.count(), MPI_MAX));
}

}  // namespace

LoadTrial::LoadTrial(TrafficRun& run, const Flows& flows, std::uint64_t bytes, std::uint64_t window)
    : run_(run), flows_(flows), bytes_(bytes) {
  coll::Network& network = run.job.context().network();
  run.job.bootstrap().together(
      [&] { load_.emplace(network, run.job.rank(), flows, bytes, window, run.timing.verify); });
}

/// Few and long batches: a link's buffers fill for free at the start of each.
std::optional<Duration> LoadTrial::time_for(const Batch& batch) const {
  const TimingOptions& timing = run_.timing;
  if (batch.phase != Phase::timing || timing.iterations) return std::nullopt;
  Duration time = timing.interval.value_or(timing.duration);
  if (run_.job.sample_sink()) time = std::min<Duration>(time, message_time_ * batch.iterations);
  return timing.interval ? time : std::max<Duration>(time, message_time_ * fewest_messages);
}

Totals LoadTrial::run(const Batch& batch, Histogram& samples) {
  Job& job = run_.job;
  const Clock::time_point called = Clock::now();
  const std::optional<Duration> time = time_for(batch);
  Histogram own_samples = samples.empty_like();
  run_.clocks.synchronise();
  load_->prepare(time ? std::nullopt : std::optional(batch.iterations), batch.verify);
  run_.clocks.wait();
  const Clock::time_point begin = run_.clocks.agreed_start();
  load_->start(begin, time ? begin + *time : Clock::time_point::max(), &own_samples);
  poll_until_done(job, &*load_, nullptr, begin);

  // Only a flow's receiver knows its figures: the messages of each flow, then the time of each one's last.
  std::vector<std::int64_t> figures(2 * flows_.size());
  for (const Load::Arrivals& arrivals : load_->arrivals()) {
    figures[arrivals.flow] = static_cast<std::int64_t>(arrivals.count);
    figures[flows_.size() + arrivals.flow] = time.value_or(arrivals.last - begin).count();
  }
  job.bootstrap().reduce(figures, MPI_SUM);
  Totals totals{.wrong = sum_over_ranks(job, load_->wrong())};
  std::vector<StreamRates::Delivered> delivered;
  for (std::size_t i = 0; i < flows_.size(); ++i) {
    const auto messages = static_cast<std::uint64_t>(figures[i]);
    const Duration own_time(figures[flows_.size() + i]);
    delivered.push_back({messages * bytes_, own_time});
    totals += {.transfers = messages, .bytes = messages * bytes_, .transfer_time = own_time};
    totals.elapsed = std::max(totals.elapsed, own_time);
  }
  totals.iterations = std::max<std::uint64_t>(totals.transfers / flows_.size(), 1);
  if (!time) message_time_ = totals.elapsed / batch.iterations;
  if (batch.phase == Phase::timing) rates_.add(delivered, totals.iterations);
  run_.clocks.gather(own_samples);
  samples.merge(own_samples);
  // The harness cuts the run into intervals by this, and they should be as long as was asked.
  totals.wall = time.value_or(longest_on_any_rank(job, Clock::now() - called));
  return totals;
}

void LoadTrial::describe(const Totals& totals, Result& row) const {
  last_rates_ = rates_.describe(totals, row);
  if (run_.timing.verify) results::add_note(row.run_note, "the time includes checking");
}

Totals ProbeTrial::run(const Batch& batch, Histogram& samples) {
  Job& job = run_.job;
  const bool timed = batch.phase == Phase::timing;
  Load* load = timed ? load_ : nullptr;
  const Duration time = timed ? run_.timing.duration : std::chrono::milliseconds(10);
  Histogram own_samples = samples.empty_like();
  run_.clocks.synchronise();
  if (load != nullptr) load->prepare(std::nullopt, run_.timing.verify);
  run_.clocks.wait();
  const Clock::time_point begin = run_.clocks.agreed_start();
  const Duration lead = load != nullptr ? time / 5 : Duration();  // in which the load fills the queues
  if (load != nullptr) load->start(begin, begin + lead + time, nullptr);
  probe_.start(begin + lead, begin + lead + time, timed ? &own_samples : nullptr);
  poll_until_done(job, load, &probe_, begin + lead + time);

  const Totals& own = probe_.totals();
  const std::uint64_t pings = sum_over_ranks(job, own.iterations);
  const Totals totals{.iterations = pings,
                      .transfers = 2 * pings,
                      .bytes = 2 * pings * LatencyProbe::bytes,
                      .wrong = sum_over_ranks(job, own.wrong + (load != nullptr ? load->wrong() : 0)),
                      .elapsed = time,
                      .wall = time,
                      .transfer_time = Duration(job.bootstrap().reduce(own.transfer_time.count(), MPI_SUM))};
  run_.clocks.gather(own_samples);
  samples.merge(own_samples);
  return totals;
}

}  // namespace fabmark::bench
