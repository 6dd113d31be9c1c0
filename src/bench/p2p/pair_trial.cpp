#include "bench/p2p/pair_trial.hpp"

#include <algorithm>

namespace fabmark::bench {

Trial::Limits PairTrial::limits() const {
  const RunConfig& config = channel_.config();
  // At a low --rate, whole windows would take minutes.
  const bool whole_windows = !config.takes_turns() && !point_.one_at_a_time && config.rate == 0;
  return {.unit = whole_windows ? config.group() : 1, .most = max_iterations};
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
    last_ = run_command(
        {point_, {batch.phase, std::min(total - totals.iterations, longest_command()), batch.verify}},
        samples);
    totals += last_;
  }
  return totals;
}

Totals PairTrial::run_command(const Run& run, Histogram& samples) {
  const Clock::time_point start = Clock::now();
  control_.send(run);
  Totals totals = loop_.run(run.point, run.batch, samples);
  add_server_errors(totals);
  totals.wall = Clock::now() - start;
  return totals;
}

void PairTrial::add_server_errors(Totals& totals) const {
  const auto errors = control_.receive<Errors>();
  totals += {.wrong = errors.wrong, .duplicates = errors.duplicates, .early_markers = errors.early_markers};
}

/// The target of one-sided operations sees no sign of life during a batch, so it must get its next command
/// well within the timeout.
std::uint64_t PairTrial::longest_command() const {
  if (!channel_.config().one_sided()) return max_iterations;
  const double growth = in_seconds(channel_.longest_pause()) / in_seconds(std::max(last_.wall, Duration(1)));
  const double count = std::clamp(static_cast<double>(last_.iterations) * growth, 1.0, 1e12);
  return round_up(static_cast<std::uint64_t>(count), limits().unit);
}

void PairTrial::describe(const Totals& totals, Result& row) const {
  const RunConfig& config = channel_.config();
  results::add_note(row.run_note, loop_.caveat(point_, verify_));
  if (config.is_rma(RmaOp::read) && config.pattern == Pattern::latency)
    results::add_note(row.run_note, "a whole round trip");
  if (channel_.endpoint().provider().requirement().acknowledged_only) {
    results::add_note(row.run_note,
                      "this provider cannot confirm delivery: a transfer completes when the target's card "
                      "has acknowledged it");
  }
  if (!row.streams) {
    row.streams = 1;
    row.min_stream_mb_per_s = row.mb_per_s;
  }
  const double offered_mb_per_s = static_cast<double>(config.rate) / 8e6;
  if (row.mb_per_s.value_or(0) < 0.98 * offered_mb_per_s)
    results::add_note(row.note, fmt::format("only {:.0f}% of --rate was delivered",
                                            100 * row.mb_per_s.value_or(0) / offered_mb_per_s));
  if (config.endpoint == transport::EndpointType::dgram) row.lost = totals.lost;
  if (totals.lost != 0) results::add_note(row.note, fmt::format("{} datagrams lost", totals.lost));
  if (totals.duplicates != 0)
    results::add_note(row.note,
                      fmt::format("{} duplicates, which do not count as delivered", totals.duplicates));
  if (config.pattern == Pattern::poll && verify_) row.early_markers = totals.early_markers;
}

Bye serve_commands(const Control& control, const std::function<void(const Run&)>& serve) {
  while (true) {
    const std::string message = control.receive_bytes();
    if (const std::optional<Bye> bye = bootstrap::from_bytes<Bye>(message)) return *bye;
    serve(bootstrap::expect<Run>(message));
  }
}

void send_errors(const Control& control, const Totals& totals) {
  control.send(Errors{totals.wrong, totals.early_markers, totals.duplicates});
}

Bye serve_batches(const Control& control, Loop& loop) {
  Histogram unused;
  return serve_commands(
      control, [&](const Run& run) { send_errors(control, loop.run(run.point, run.batch, unused)); });
}

}  // namespace fabmark::bench
