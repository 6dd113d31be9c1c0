#pragma once

#include <span>
#include <vector>

#include "results/compare/comparison.hpp"
#include "results/trend/history.hpp"

namespace fabmark::results {

/// What differs between two of a row's points: in the label, hosts, versions, libraries and variables of
/// their launches, and in the row's own key and caveats. Of a list of words, only those that differ are
/// given.
std::vector<Difference> differences_at(const RowHistory& row, std::size_t before, std::size_t after,
                                       std::span<const DatedLaunch> launches);

}  // namespace fabmark::results
