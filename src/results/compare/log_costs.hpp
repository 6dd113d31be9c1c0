#pragma once

#include <span>

#include "results/compare/result_set.hpp"

// Launches are compared by the logarithm of their cost, so that a difference is a ratio and higher is worse.
namespace fabmark::results {

struct Costs {
  Readings base;
  Readings candidate;
};

/// Whether a benchmark is run for its rate, and not for the time of one operation.
bool measures_throughput(const PointKey& key);

/// MB/s for a benchmark of throughput, otherwise the median time, or the next best that both sides have.
const Metric& natural_metric(const PointKey& key, const Point& base, const Point& candidate);

Readings log_costs(const Point& point, const Metric& metric);

/// For each launch that has all the rows: the median, over the rows, of its distance from the row's centre.
/// The noise of single rows cancels in it, and a shift that they share remains.
Costs typical_costs(std::span<const Costs* const> rows);

}  // namespace fabmark::results
