#include "bench/p2p/pair_trial.hpp"

#include <algorithm>

namespace fabmark::bench {

Trial::Limits PairTrial::limits() const {
  const RunConfig& config = channel_.config();
  return {.unit = config.takes_turns() || point_.one_at_a_time ? 1 : config.group(), .most = max_iterations};
}

Totals PairTrial::run(const Batch& batch, Histogram& samples) {
  // A single check could miss: the one datagram may be lost, or the one atomic's comparison false.
  const RunConfig& config = channel_.config();
  const bool repeats =
      config.benchmark == Benchmark::atomic || config.endpoint == transport::EndpointType::dgram;
  const std::uint64_t total =
      std::max<std::uint64_t>(batch.iterations, repeats && batch.phase == Phase::checking ? 32 : 1);
  Totals totals;
  while (totals.iterations < total) {
    const Run run{point_,
                  {batch.phase, std::min(total - totals.iterations, longest_command()), batch.verify}};
    const Clock::time_point start = Clock::now();
    control_.send(run);
    last_ = loop_.run(run.point, run.batch, samples);
    const auto errors = control_.receive<Errors>();
    last_.wrong += errors.wrong;
    last_.early_markers += errors.early_markers;
    last_.duplicates += errors.duplicates;
    last_.wall = Clock::now() - start;
    totals += last_;
  }
  return totals;
}

/// The target of one-sided operations sees no sign of life during a batch, so it must get its next command
/// well within the timeout.
std::uint64_t PairTrial::longest_command() const {
  if (!channel_.config().one_sided()) return max_iterations;
  const double growth = in_seconds(channel_.timeout() / 8) / in_seconds(std::max(last_.wall, Duration(1)));
  const double count = std::clamp(static_cast<double>(last_.iterations) * growth, 1.0, 1e12);
  return round_up(static_cast<std::uint64_t>(count), limits().unit);
}

void PairTrial::describe(const Totals& totals, Result& row) const {
  const RunConfig& config = channel_.config();
  results::add_note(row.caveat, loop_.caveat(point_, verify_));
  if (config.is_rma(RmaOp::read) && config.pattern == Pattern::latency)
    results::add_note(row.caveat, "a whole round trip");
  if (channel_.endpoint().provider().requirement().acknowledged_only) {
    results::add_note(row.caveat,
                      "this provider cannot confirm delivery: a transfer completes when the target's card "
                      "has acknowledged it");
  }
  if (config.endpoint == transport::EndpointType::dgram) row.lost = totals.lost;
  if (totals.lost != 0) results::add_note(row.note, fmt::format("{} datagrams lost", totals.lost));
  if (totals.duplicates != 0)
    results::add_note(row.note,
                      fmt::format("{} duplicates, which do not count as delivered", totals.duplicates));
  if (config.pattern == Pattern::poll && verify_) row.early_markers = totals.early_markers;
}

Bye serve_batches(const Control& control, Loop& loop, const std::function<void(const Run&)>& before_batch) {
  Histogram unused;
  while (true) {
    const std::string message = control.receive_bytes();
    if (const std::optional<Bye> bye = bootstrap::from_bytes<Bye>(message)) return *bye;
    const auto run = bootstrap::expect<Run>(message);
    if (before_batch) before_batch(run);
    const Totals totals = loop.run(run.point, run.batch, unused);
    control.send(Errors{totals.wrong, totals.early_markers, totals.duplicates});
  }
}

}  // namespace fabmark::bench
