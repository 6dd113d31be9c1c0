#include "bench/harness/measure.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "bench/harness/cpu_meter.hpp"
#include "util/units.hpp"

namespace fabmark::bench {
namespace {

using namespace std::chrono_literals;

/// Trials that take turns are each timed in about this many batches.
constexpr std::uint64_t turns = 10;

/// A size that takes longer than --duration still runs this often, so that it has a median.
constexpr std::uint64_t fewest_units = 3;

/// A batch's samples are lost if the run is interrupted, so a batch that keeps them takes about this long.
constexpr Duration longest_kept_batch = 1s;

/// The state of one trial across its check, warm-up and timed batches.
class TrialRun {
 public:
  TrialRun(Trial& trial, const TimingOptions& timing, const BatchObserver& observer, bool takes_turns)
      : trial_(trial),
        timing_(timing),
        observer_(observer),
        limits_(trial.limits()),
        takes_turns_(takes_turns),
        interval_end_(timing.interval.value_or(0s)) {}

  /// The first transfer makes the connections, so one untimed batch runs even under `-w 0`. Its data is
  /// always checked.
  void check_and_warm_up() {
    const std::uint64_t checked = std::min(limits_.unit, timing_.iterations.value_or(limits_.unit));
    untimed_wrong_ += run(Phase::checking, checked, true).wrong;

    const Duration time = std::min<Duration>(timing_.duration / 10, 20ms);
    Totals warm;
    for (std::uint64_t next = limits_.unit;
         timing_.warm_up ? warm.iterations < *timing_.warm_up : warm.wall < time;
         next = iterations_in(time - warm.wall)) {
      const std::uint64_t count = timing_.warm_up ? *timing_.warm_up - warm.iterations : next;
      warm += run(Phase::warm_up, count, timing_.verify);
    }
    untimed_wrong_ += warm.wrong;
    samples_ = {};
  }

  bool finished() const {
    if (timing_.iterations) return timed_.iterations >= *timing_.iterations;
    return timed_.wall >= timing_.duration && timed_.iterations >= fewest_units * limits_.unit;
  }

  bool interval_is_over() const { return finished() || (timing_.interval && timed_.wall >= interval_end_); }

  /// Returns the batch's samples if `keeps_samples`.
  std::vector<Sample> take_turn(bool keeps_samples) {
    std::uint64_t count = std::min(next_batch(), limits_.most);
    if (keeps_samples) {
      const std::uint64_t room = divide_up(most_kept_samples, limits_.flows);
      count = std::min({count, room * limits_.unit, iterations_in(longest_kept_batch)});
      samples_.keep_samples(std::min(count, room));
    }
    if (takes_turns_) await_idle_threads();
    current_ += run(Phase::timing, count, timing_.verify);
    timed_ += last_;
    return samples_.take_samples();
  }

  Result close_interval() {
    Result row = row_for(current_);
    row.step = ++intervals_;
    // A stall or a long transfer can run past several intervals, which must not become empty rows.
    const Duration interval = *timing_.interval;
    interval_end_ = interval * ((timed_.wall + interval / 2) / interval + 1);
    if (row.mean_us > worst_.mean_us) worst_ = row;
    earlier_samples_.merge(samples_);
    current_ = {};
    samples_ = {};
    return row;
  }

  Result summary() {
    samples_.merge(earlier_samples_);
    timed_.wrong += untimed_wrong_;
    Result row = row_for(timed_);
    if (worst_.step) {
      results::add_note(row.note, fmt::format("worst interval: {} with {:.3f} usec/xfer and {:.2f} MB/sec",
                                              *worst_.step, *worst_.mean_us, *worst_.mb_per_s));
    }
    return row;
  }

 private:
  Totals run(Phase phase, std::uint64_t iterations, bool verify) {
    if (observer_) observer_(trial_, phase);
    const CpuMeter meter;
    last_ = trial_.run({phase, std::min(iterations, limits_.most), verify}, samples_);
    // Reading the CPU time is a system call, too slow for each iteration. So the timed parts are assumed to
    // keep as many cores busy as the whole batch did.
    last_.cpu = std::chrono::round<Duration>(last_.elapsed * meter.busy_cores());
    return last_;
  }

  /// How many iterations fit in `time` at the last batch's speed. A short batch is a poor guide, so a batch
  /// is at most 16 times the last.
  std::uint64_t iterations_in(Duration time) const {
    const double growth = std::min(in_seconds(time) / in_seconds(std::max<Duration>(last_.wall, 1ns)), 16.0);
    const double count = static_cast<double>(last_.iterations) * growth;
    return round_up(static_cast<std::uint64_t>(std::max(count, 1.0)), limits_.unit);
  }

  std::uint64_t next_batch() const {
    Duration time = timing_.duration - timed_.wall;
    if (takes_turns_) time = std::min<Duration>({time, timing_.duration / turns, 50ms});
    const Duration rest_of_interval = interval_end_ - timed_.wall;
    if (!timing_.iterations) {
      const std::uint64_t count = iterations_in(timing_.interval ? std::min(time, rest_of_interval) : time);
      const std::uint64_t fewest = fewest_units * limits_.unit;
      return takes_turns_ ? count : std::max(count, fewest - std::min(fewest, timed_.iterations));
    }
    std::uint64_t count = *timing_.iterations - timed_.iterations;
    if (takes_turns_) count = std::min(count, round_up(divide_up(*timing_.iterations, turns), limits_.unit));
    return timing_.interval ? std::min(count, iterations_in(rest_of_interval)) : count;
  }

  Result row_for(const Totals& totals) const {
    Result row = figures_of(totals, samples_);
    row.checked = timing_.verify ? "every" : "once";
    trial_.describe(totals, row);
    if (const std::uint64_t count = samples_.count(); row.p50_us && count < results::enough_samples) {
      // With -I, every size has the same number of samples, unless the trial groups its iterations by size.
      const bool single = count == totals.iterations;
      const bool whole_run = timing_.iterations && !timing_.interval && (single || limits_.unit > 1);
      row.caveats.insert(results::Caveat::few_samples);
      row.few_samples_remark =
          fmt::format("the median is of only {} {}", count, single ? "iterations" : "samples");
      results::add_note(whole_run ? row.run_note : row.note, row.few_samples_remark);
    }
    return row;
  }

  Trial& trial_;
  const TimingOptions& timing_;
  const BatchObserver& observer_;
  Trial::Limits limits_;
  bool takes_turns_;
  Duration interval_end_;  // in timed wall time
  Totals last_;
  Totals timed_;
  Totals current_;  // of the open interval, as are the samples
  Histogram samples_;
  Histogram earlier_samples_;
  std::uint64_t untimed_wrong_ = 0;
  std::int64_t intervals_ = 0;
  Result worst_;
};

}  // namespace

Totals& Totals::operator+=(const Totals& more) {
  iterations += more.iterations;
  transfers += more.transfers;
  bytes += more.bytes;
  wrong += more.wrong;
  lost += more.lost;
  duplicates += more.duplicates;
  early_markers += more.early_markers;
  network_bytes += more.network_bytes;
  skew += more.skew;
  elapsed += more.elapsed;
  wall += more.wall;
  transfer_time += more.transfer_time;
  cpu += more.cpu;
  times_slowest.resize(std::max(times_slowest.size(), more.times_slowest.size()));
  for (std::size_t i = 0; i < more.times_slowest.size(); ++i) times_slowest[i] += more.times_slowest[i];
  flows.resize(std::max(flows.size(), more.flows.size()));
  for (std::size_t i = 0; i < more.flows.size(); ++i) {
    const auto [its_iterations, its_bytes, start, end] = more.flows[i];
    flows[i] = {flows[i].iterations + its_iterations, flows[i].bytes + its_bytes, flows[i].start + start,
                flows[i].end + end};
  }
  return *this;
}

void measure(std::span<Trial* const> trials, const TimingOptions& timing, const RowSink& sink,
             const BatchObserver& observer, const SampleSink& samples) {
  std::vector<TrialRun> measurements;
  measurements.reserve(trials.size());
  for (Trial* trial : trials) measurements.emplace_back(*trial, timing, observer, trials.size() > 1);
  for (TrialRun& measurement : measurements) measurement.check_and_warm_up();

  const auto report = [&](auto make_row) {
    std::vector<Result> rows(measurements.size());
    std::ranges::transform(measurements, rows.begin(), make_row);
    sink(rows);
  };
  while (!std::ranges::all_of(measurements, &TrialRun::finished)) {
    while (!std::ranges::all_of(measurements, &TrialRun::interval_is_over)) {
      for (std::size_t i = 0; i < measurements.size(); ++i) {
        if (measurements[i].interval_is_over()) continue;
        std::vector<Sample> kept = measurements[i].take_turn(samples != nullptr);
        // Several flows' samples arrive grouped by flow, and not by time.
        if (!std::ranges::is_sorted(kept, {}, &Sample::start)) std::ranges::sort(kept, {}, &Sample::start);
        if (samples) samples(i, kept);
      }
    }
    if (timing.interval) report(&TrialRun::close_interval);
  }
  report(&TrialRun::summary);
}

Result figures_of(const Totals& totals, const Histogram& samples) {
  Result row;
  row.iterations = totals.iterations;
  row.transfers = totals.transfers;
  row.total_bytes = totals.bytes;
  row.wrong = totals.wrong;
  const double elapsed_us = in_microseconds(totals.elapsed);
  row.elapsed_us = elapsed_us;
  if (elapsed_us > 0) {
    row.mb_per_s = static_cast<double>(totals.bytes) / elapsed_us;
    row.transfers_per_s = static_cast<double>(totals.transfers) / elapsed_us * 1e6;
    if (totals.cpu > 0s) row.cpu_percent = 100 * in_microseconds(totals.cpu) / elapsed_us;
  }
  const Duration transfer_time = totals.transfer_time > 0s ? totals.transfer_time : totals.elapsed;
  if (totals.transfers > 0)
    row.mean_us = in_microseconds(transfer_time) / static_cast<double>(totals.transfers);
  for (const FlowShare& flow : totals.flows)
    row.stream_mb_per_s.push_back(
        flow.bytes == 0 ? 0 : static_cast<double>(flow.bytes) / in_microseconds(flow.end));
  if (!totals.flows.empty()) {
    row.streams = totals.flows.size();
    row.min_stream_mb_per_s = std::ranges::min(row.stream_mb_per_s);
  }
  row.min_us = samples.min_us();
  row.p50_us = samples.percentile_us(500);
  row.p99_us = samples.percentile_us(990);
  row.p999_us = samples.percentile_us(999);
  row.max_us = samples.max_us();
  row.samples = std::make_shared<Histogram>(samples);
  return row;
}

}  // namespace fabmark::bench
