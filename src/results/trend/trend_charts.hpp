#pragma once

#include <string>

#include "results/trend/trend.hpp"

namespace fabmark::results {

/// HTML sections with a chart over time for each row, those with the worst changes first.
std::string trend_charts(const Trend& trend);

}  // namespace fabmark::results
