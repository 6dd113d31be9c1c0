#include "bench/harness/sweep.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace fabmark::bench {

void Sweep::run_point(const std::string& name, const std::function<void(Point&)>& set_up) const {
  watchdog.set_phase("set-up of " + name);
  Point point;
  set_up(point);
  for (const Result& row : point.skipped) report(row);
  if (point.trials.empty()) return;

  std::optional<int> resumptions;  // when the timing began
  const auto report_rows = [&](std::span<Result> measured) {
    std::vector<Result> rows(measured.begin(), measured.end());
    for (const auto& compare : point.comparisons) compare(rows);
    for (Result& row : rows) {
      // Only the summary row is marked, since it is not known in which interval the pause fell.
      if (!row.step && watchdog.resumptions() != resumptions) {
        row.caveats.insert(results::Caveat::paused);
        results::add_note(row.note, "the process was stopped and continued, and the time includes the pause");
      }
      report(row);
    }
  };
  const auto observe = [&](const Trial& trial, Phase phase) {
    if (phase == Phase::timing && !resumptions) resumptions = watchdog.resumptions();
    std::string text = phase_name(phase, name);
    append_word(text, trial.qualifier());
    watchdog.set_phase(std::move(text));
  };
  const SampleSink number_rows = [&](std::size_t trial, std::span<const Sample> batch) {
    const auto has_row = [&](const Trial* each) { return !point.parts.contains(each); };
    if (has_row(point.trials[trial]) && !point.unsampled.contains(point.trials[trial]))
      samples(std::ranges::count_if(std::span(point.trials).first(trial), has_row), batch);
  };
  measure(point.trials, timing, report_rows, observe, samples ? number_rows : nullptr);
}

std::string phase_name(Phase phase, std::string_view point) {
  constexpr std::array doing{"the warm-up of", "timing", "checking"};
  return fmt::format("{} {}", doing.at(static_cast<std::size_t>(phase)), point);
}

void set_speedup(Result& row, const Result& baseline) {
  const auto time = baseline.p50_us && row.p50_us ? &Result::p50_us : &Result::mean_us;
  if (baseline.*time && row.*time > 0) row.speedup = *(baseline.*time) / *(row.*time);
  if (baseline.mean_us && row.mean_us > 0) row.speedup_of_means = *baseline.mean_us / *row.mean_us;
}

}  // namespace fabmark::bench
