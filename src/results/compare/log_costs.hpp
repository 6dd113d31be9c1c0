#pragma once

#include <optional>
#include <span>

#include "results/compare/result_set.hpp"

// A launch's cost is its time, or the inverse of its rate, so that higher is always worse. Launches are
// compared by the logarithm of their cost, so that a difference is a ratio.
namespace fabmark::results {

struct LogCosts {
  LaunchValues base;
  LaunchValues candidate;
};

/// MB/s for a benchmark of throughput, otherwise the median time, or the next best that both sides have.
const Metric& default_metric(const RowKey& key, const Measurement& base, const Measurement& candidate);

LaunchValues log_costs(const Measurement& measurement, const Metric& metric);

/// The same for the share of datagrams that each launch lost. Empty if none lost any.
std::optional<LogCosts> log_losses(const Measurement& base, const Measurement& candidate);

/// Combines several rows into one value for each launch that has them all: the median of its distances from
/// the rows' medians. The noise of single rows cancels out, and a shift that they share remains.
LogCosts median_over_rows(std::span<const LogCosts* const> rows);

}  // namespace fabmark::results
