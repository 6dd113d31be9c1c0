#pragma once

#include <string>

#include "results/trend/trend.hpp"

namespace fabmark::results {

/// HTML: a small picture of each row over time, those that changed for the worse first.
std::string trend_grid(const Trend& trend);

/// HTML: every launch of one of the change's rows, with the fitted levels.
std::string change_chart(const Trend& trend, const Change& change, const Change::Row& row);

}  // namespace fabmark::results
