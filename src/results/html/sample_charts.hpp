#pragma once

#include <span>
#include <string>
#include <vector>

#include "results/html/chart.hpp"
#include "results/html/series.hpp"
#include "results/html/traces.hpp"

// The charts of how a row's times are spread: by percentile, and over time.
namespace fabmark::results {

/// A chart for each size, from the smallest, with a line for each series. A line comes from the row's samples
/// if `traces` has them, or else from its percentiles.
std::vector<Chart> percentile_charts(std::span<const Series> all, const Traces& traces);

/// Each trace over time, and a table of the slowest samples. `runs` has the names of the report's runs.
std::string samples_section(const Traces& traces, const std::vector<std::string>& runs);

}  // namespace fabmark::results
