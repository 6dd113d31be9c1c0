#pragma once

#include <span>
#include <string>

#include "results/compare/result_set.hpp"
#include "results/html/limit_charts.hpp"

namespace fabmark::results {

/// A section of heat maps for each rail in the run's rows from fabmark-links. A link that misses one of
/// `limits` is outlined.
std::string links_sections(const ResultSet& run, const std::string& title,
                           std::span<const DrawnLimit> limits);

/// The one map of those that has the most links which miss a limit, or nothing without links.
std::string worst_heat_map(const ResultSet& run, std::span<const DrawnLimit> limits, bool in_bits);

}  // namespace fabmark::results
