#pragma once

#include <cstddef>
#include <map>
#include <span>
#include <utility>
#include <vector>

// Whether, and how far, one set of launches lies above another. Ranks assume nothing about the shape of the
// noise, and a launch that is ten times off weighs no more than one that is just the highest.
namespace fabmark::results {

/// One-sided p-values.
struct Significance {
  double above = 1;  ///< for "the second sample is the higher"
  double below = 1;
};

/// The Wilcoxon-Mann-Whitney test. Exact up to 50 by 50 launches, and by the normal approximation beyond. A
/// tie counts half, rounded against significance. The object caches the distributions that it has computed.
class RankSumTest {
 public:
  Significance operator()(std::span<const double> first, std::span<const double> second);

  /// The chance that, of the n * m pairs of values, at most `inversions` are out of order.
  double tail(std::size_t n, std::size_t m, double inversions);

  /// How many of the n * m differences a 95% interval leaves out at each end.
  std::size_t trimmed_from_interval(std::size_t n, std::size_t m);

 private:
  std::map<std::pair<std::size_t, std::size_t>, std::vector<double>> distributions_;
};

/// A permutation test: it ranks all values together, and tries every way of swapping the two of a pair.
/// Unlike the signed-rank test, it does not give the greatest weight to the one pair with a spike. Exact up
/// to 50 pairs.
Significance paired_rank_test(std::span<const double> first, std::span<const double> second);

/// How far one sample lies above another, with a confidence interval. No sample may be empty.
struct LocationShift {
  double estimate = 0;
  double low = 0;
  double high = 0;
};

double median_of(std::vector<double> values);

/// The median of all differences between a value of `second` and one of `first` (Hodges and Lehmann), and
/// their range without the `trimmed` lowest and highest.
LocationShift shift_between(std::vector<double> first, std::vector<double> second, std::size_t trimmed);

/// The median of the differences within pairs, and the 95% interval of the shifts that paired_rank_test would
/// accept, by the normal approximation. The interval never reaches beyond those differences.
LocationShift paired_shift(std::span<const double> first, std::span<const double> second);

/// With fewer pairs, not even the range of their differences is a 95% interval.
inline constexpr std::size_t fewest_pairs_for_interval = 6;

/// The standard errors on each side of a 95% interval.
inline constexpr double interval_z = 1.96;

/// The standard normal distribution function.
double normal_below(double z);

}  // namespace fabmark::results
