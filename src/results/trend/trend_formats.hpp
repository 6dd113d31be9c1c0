#pragma once

#include <string>

#include "results/gate/verdict_outputs.hpp"
#include "results/trend/trend.hpp"

namespace fabmark::results {

std::string trend_in(VerdictFormat format, const Trend& trend);

}  // namespace fabmark::results
