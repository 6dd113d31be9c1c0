#pragma once

#include <string>

#include "results/trend/trend.hpp"

namespace fabmark::results {

/// An HTML page with the changes, and a chart over time for each row.
std::string trend_page(const Trend& trend, const std::string& title);

}  // namespace fabmark::results
