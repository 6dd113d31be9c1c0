#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "bench/harness/trial.hpp"

namespace fabmark::bench {

/// How long each size is measured.
struct TimingOptions {
  std::optional<std::uint64_t> iterations;  ///< without it, as many as fit in `duration`
  std::optional<std::uint64_t> warm_up;     ///< without it, a tenth of `duration`, or 20 ms if that is less
  Duration duration = std::chrono::milliseconds(200);
  std::optional<Duration> interval;  ///< also report a row this often
  bool verify = false;
};

/// Gets one row for each trial, in their order.
using RowSink = std::function<void(std::span<Result>)>;

/// Is told of each batch before it runs.
using BatchObserver = std::function<void(const Trial&, Phase)>;

/// Gets the samples of each timed batch, in the order of their times, before the next batch runs. `index`
/// says whose they are.
using SampleSink = std::function<void(std::size_t index, std::span<const Sample>)>;

/// The most samples that a batch gives to a SampleSink, unless a single iteration has more.
inline constexpr std::uint64_t most_kept_samples = 1 << 17;

/// Checks, warms up and times the trials of one size. Several trials take turns in short batches, so that a
/// change in the machine's speed or load affects all of them alike. All times come from the trials.
///
/// With `samples`, whose index is the trial's, batches are shorter. So ranks that run the harness together
/// must all give one, or none.
void measure(std::span<Trial* const> trials, const TimingOptions& timing, const RowSink& sink,
             const BatchObserver& observer = {}, const SampleSink& samples = {});

/// The figures that follow from the totals and the samples.
Result figures_of(const Totals& totals, const Histogram& samples);

}  // namespace fabmark::bench
