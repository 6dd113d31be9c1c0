#pragma once

#include <span>

#include "results/compare/rank_statistics.hpp"

namespace fabmark::results {

/// Tests the differences of logarithms within pairs, and stays valid if it is repeated after every pair:
/// where each difference is as likely as its negative, the chance that a p-value ever falls to p is at most
/// p.
///
/// It is a test by betting. Several fixed strategies each stake a share of their capital on the sign of every
/// difference. Between equal sides each bet is fair, so by Ville's inequality the mean capital ever grows
/// k-fold with a chance of 1/k at most. The p-value is its inverse.
Significance sequential_test(std::span<const double> differences);

}  // namespace fabmark::results
