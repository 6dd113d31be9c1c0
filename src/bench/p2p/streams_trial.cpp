#include "bench/p2p/streams_trial.hpp"

#include <algorithm>
#include <cmath>

#include "bench/harness/sweep.hpp"
#include "bench/p2p/loops/atomic_model.hpp"

namespace fabmark::bench {
namespace {

void check_run(const Run& run, const RunConfig& config, std::uint64_t longest_message) {
  const RunPoint& point = run.point;
  const bool atomic = config.benchmark == Benchmark::atomic;
  const bool fits = point.bytes <= std::min(config.largest, longest_message) &&
                    (point.bytes > 0 || config.pattern != Pattern::poll);
  const bool whole = atomic ? point.bytes % size_of(point.atomic.type) == 0 : !point.one_at_a_time;
  if (!fits || !whole)
    fail<UsageError>("the client asked for size {}, which is outside its proposal", point.bytes);
}

}  // namespace

std::vector<std::uint64_t> share_iterations(std::span<const Totals> history, std::uint64_t most,
                                            std::uint64_t unit) {
  constexpr double as_fast = 0.9;  // a smaller difference is more often noise
  const auto speed = [](const Totals& stream) {
    return static_cast<double>(stream.iterations) / in_seconds(std::max(stream.elapsed, Duration(1)));
  };
  const double fastest = speed(std::ranges::max(history, {}, speed));
  std::vector<std::uint64_t> shares;
  for (const Totals& stream : history) {
    const double part = speed(stream) >= as_fast * fastest ? 1 : speed(stream) / fastest;
    const auto share = static_cast<std::uint64_t>(std::ceil(part * static_cast<double>(most)));
    shares.push_back(std::clamp<std::uint64_t>(share >= 32 * unit ? round_up(share, unit) : share, 1, most));
  }
  return shares;
}

StreamsTrial::StreamsTrial(Session& session, FlowMeter& meter, const RunPoint& point,
                           const TimingOptions& timing)
    : PairTrial(session.control(), session.channel(), session.loop(), point, timing.verify),
      session_(session),
      meter_(meter),
      timing_(timing),
      history_(session.all_streams()) {}

Trial::Limits StreamsTrial::limits() const {
  Limits own = PairTrial::limits();
  own.flows = history_.size();
  return own;
}

Totals StreamsTrial::run_command(const Run& run, Histogram& samples) {
  const Clock::time_point start = Clock::now();
  const bool exact =
      run.batch.phase == Phase::timing ? timing_.iterations.has_value() : timing_.warm_up.has_value();
  const std::vector<std::uint64_t> shares = share_iterations(history_, run.batch.iterations, limits().unit);
  std::vector<Run> runs(session_.streams().size(), run);
  const std::size_t first = session_.pair() * runs.size();
  for (std::size_t i = 0; i < runs.size(); ++i) {
    if (!exact) runs[i].batch.iterations = shares[first + i];
    session_.control().send(runs[i]);
  }

  Histogram own_samples = samples.empty_like();
  meter_.start_together();
  std::map<std::size_t, Totals> own;
  for (const Totals& stream : run_streams(session_.streams(), runs, own_samples))
    own.emplace(first + own.size(), stream);
  add_server_errors(own[first]);
  own[first].wall = Clock::now() - start;
  Totals all = meter_.total(history_.size(), own);
  meter_.pool(own_samples, samples);
  for (std::size_t i = 0; run.batch.phase != Phase::checking && i < history_.size(); ++i)
    history_[i] += {.iterations = all.flows[i].iterations, .elapsed = all.flows[i].end - all.flows[i].start};
  return all;
}

void StreamsTrial::describe(const Totals& totals, Result& row) const {
  PairTrial::describe(totals, row);
  if (timing_.verify) results::add_note(row.run_note, "the total includes the time for checking");
}

Bye serve_streams(Session& session, FlowMeter& meter, Watchdog& watchdog) {
  Histogram unused;
  return serve_commands(session.control(), [&](const Run& first) {
    std::vector<Run> runs{first};
    while (runs.size() < session.streams().size()) runs.push_back(session.control().receive<Run>());
    for (const Run& run : runs) check_run(run, session.channel().config(), session.longest_message());
    watchdog.set_phase(phase_name(first.batch.phase, size_name(first.point)));
    meter.start_together();
    Totals sum;
    for (const Totals& each : run_streams(session.streams(), runs, unused)) sum += each;
    send_errors(session.control(), sum);
    meter.total(session.all_streams(), {});
    meter.pool({}, unused);
  });
}

}  // namespace fabmark::bench
