#pragma once

#include <string>

#include "results/schema/histogram.hpp"

namespace fabmark::bench {

/// What --histogram prints: lines of at most 80 columns, which start with '#'. A bar grows with the logarithm
/// of its count, so that a single stall shows beside a million fast samples.
std::string histogram_text(const results::Histogram& samples);

}  // namespace fabmark::bench
