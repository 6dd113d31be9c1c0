#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "bench/harness/trial.hpp"

namespace fabmark::bench {

/// How long each size is measured.
struct Effort {
  std::optional<std::uint64_t> iterations;  ///< without it, as many as fit in `duration`
  std::optional<std::uint64_t> warm_up;     ///< without it, a tenth of `duration`, or 20 ms if that is less
  Duration duration = std::chrono::milliseconds(200);
  std::optional<Duration> interval;  ///< also report a row this often
  bool verify = false;
};

/// Gets one row for each trial, in their order.
using RowSink = std::function<void(std::span<Result>)>;

/// Warms up, times and checks the trials of one size. Several trials take turns in short batches, so that a
/// change in the machine's mood meets all of them alike. It reads no clock of its own.
void measure(std::span<Trial* const> trials, const Effort& effort, const RowSink& sink);

/// The figures that follow from a tally and its samples.
Result figures_of(const Tally& tally, const Histogram& samples);

}  // namespace fabmark::bench
