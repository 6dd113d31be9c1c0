#pragma once

#include <optional>
#include <span>
#include <vector>

#include "results/trend/trend.hpp"

namespace fabmark::results {

/// The verdict on each of a row's transitions, or none for one that is too small to report. `accepted` has
/// the share of each that does not count. The row fails if, without those shares, its latest level is worse
/// than an earlier one: beyond the threshold, and beyond the error that the two estimates may have in one of
/// this many `rows`.
std::vector<std::optional<ChangeVerdict>> verdicts_on(std::span<const Level> levels,
                                                      std::span<const double> accepted, double threshold,
                                                      std::size_t rows);

}  // namespace fabmark::results
