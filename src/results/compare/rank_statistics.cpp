#include "results/compare/rank_statistics.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>
#include <numeric>

namespace fabmark::results {
namespace {

constexpr std::size_t most_exact = 50;
constexpr double interval_tail = 0.025;

/// Twice the rank that `value` has, or would have, among `sorted`: tied values share a rank that ends in a
/// half.
std::ptrdiff_t doubled_rank(const std::vector<double>& sorted, double value) {
  const auto [first, last] = std::equal_range(sorted.begin(), sorted.end(), value);
  return (first - sorted.begin()) + (last - sorted.begin());
}

/// The orders of n and m values with k inversions are counted by the coefficient of q^k in the product of
/// (1 - q^(m+i)) / (1 - q^i) for i from 1 to n.
std::vector<double> inversion_distribution(std::size_t n, std::size_t m) {
  std::vector<long double> counts(n * m + 1);
  counts[0] = 1;
  for (std::size_t i = 1; i <= n; ++i) {
    for (std::size_t k = counts.size() - 1; k >= m + i; --k) counts[k] -= counts[k - m - i];
    for (std::size_t k = i; k < counts.size(); ++k) counts[k] += counts[k - i];
  }
  std::partial_sum(counts.begin(), counts.end(), counts.begin());
  std::vector<double> cumulative;
  cumulative.reserve(counts.size());
  for (const long double count : counts) cumulative.push_back(static_cast<double>(count / counts.back()));
  return cumulative;
}

/// The chance that a subset of the weights, each taken on the toss of a coin, adds up to at most `limit`.
double subset_tail(const std::vector<std::size_t>& weights, std::size_t limit) {
  if (weights.size() > most_exact) {
    double mean = 0;
    double variance = 0;
    for (const std::size_t weight : weights) {
      mean += static_cast<double>(weight) / 2;
      variance += std::pow(static_cast<double>(weight) / 2, 2);
    }
    return normal_below((static_cast<double>(limit) + 1 - mean) / std::sqrt(variance));
  }
  std::vector<double> counts(limit + 1);
  counts[0] = 1;
  for (const std::size_t weight : weights) {
    for (std::size_t sum = limit; sum >= weight; --sum) counts[sum] += counts[sum - weight];
  }
  return std::ldexp(std::accumulate(counts.begin(), counts.end(), 0.0), -static_cast<int>(weights.size()));
}

/// For each pair, 2 * (rank of its second value - rank of its first), with all values ranked together.
std::vector<double> doubled_rank_changes(std::span<const double> first, std::span<const double> second) {
  std::vector<double> sorted(first.begin(), first.end());
  sorted.insert(sorted.end(), second.begin(), second.end());
  std::sort(sorted.begin(), sorted.end());
  std::vector<double> changes(first.size());
  for (std::size_t i = 0; i < first.size(); ++i)
    changes[i] = static_cast<double>(doubled_rank(sorted, second[i]) - doubled_rank(sorted, first[i]));
  return changes;
}

/// How many of all the differences between the two samples the paired test's interval leaves out at each end.
/// The changes of rank add up to twice the excess of positive differences over half of them, so their scatter
/// gives the standard error of that count.
std::size_t trimmed_for_pairs(std::span<const double> first, std::span<const double> second, double shift) {
  std::vector<double> aligned(second.begin(), second.end());
  for (double& value : aligned) value -= shift;
  const std::vector<double> changes = doubled_rank_changes(first, aligned);
  const auto n = static_cast<double>(changes.size());
  const double mean = std::accumulate(changes.begin(), changes.end(), 0.0) / n;
  double squares = 0;
  for (const double change : changes) squares += std::pow((change - mean) / 4, 2);
  // At the ends of the interval the changes have a mean too, which adds to their variance.
  const double margin = interval_z * std::sqrt(squares * n / (n - interval_z * interval_z));
  return static_cast<std::size_t>(std::max((n * n - 1) / 2 - margin, 0.0));
}

/// Of all differences second[j] - first[i] of two sorted samples, the one at index `rank` in ascending order.
/// It bisects on the value, since there can be too many differences to list.
double ranked_difference(const std::vector<double>& first, const std::vector<double>& second,
                         std::size_t rank) {
  double low = second.front() - first.back();
  double high = second.back() - first.front();
  while (low < high) {
    const double halfway = low + (high - low) / 2;
    const double middle = halfway < high ? halfway : low;
    double nearest_below = low;
    double nearest_above = high;
    std::size_t at_most_middle = 0;
    std::size_t j = 0;
    for (const double value : first) {
      while (j < second.size() && second[j] - value <= middle) ++j;
      at_most_middle += j;
      if (j > 0) nearest_below = std::max(nearest_below, second[j - 1] - value);
      if (j < second.size()) nearest_above = std::min(nearest_above, second[j] - value);
    }
    if (at_most_middle > rank) {
      high = nearest_below;
    } else {
      low = nearest_above;
    }
  }
  return low;
}

}  // namespace

double normal_below(double z) { return std::erfc(-z / std::numbers::sqrt2) / 2; }

Significance RankSumTest::operator()(std::span<const double> first, std::span<const double> second) {
  std::vector<double> sorted(second.begin(), second.end());
  std::sort(sorted.begin(), sorted.end());
  double inversions = 0;
  for (const double value : first) inversions += static_cast<double>(doubled_rank(sorted, value)) / 2;
  const auto all = static_cast<double>(first.size() * second.size());
  return {tail(first.size(), second.size(), inversions), tail(first.size(), second.size(), all - inversions)};
}

double RankSumTest::tail(std::size_t n, std::size_t m, double inversions) {
  if (n > m) std::swap(n, m);
  if (n * m > most_exact * most_exact) {
    const auto pairs = static_cast<double>(n * m);
    return normal_below((inversions + 0.5 - pairs / 2) /
                        std::sqrt(pairs * static_cast<double>(n + m + 1) / 12));
  }
  std::vector<double>& distribution = distributions_[{n, m}];
  if (distribution.empty()) distribution = inversion_distribution(n, m);
  return distribution[static_cast<std::size_t>(std::ceil(inversions))];
}

std::size_t RankSumTest::trimmed_from_interval(std::size_t n, std::size_t m) {
  std::size_t low = 0;
  for (std::size_t high = n * m / 2; low < high;) {
    const std::size_t middle = (low + high + 1) / 2;
    if (tail(n, m, static_cast<double>(middle)) <= interval_tail) {
      low = middle;
    } else {
      high = middle - 1;
    }
  }
  return low;
}

Significance paired_rank_test(std::span<const double> first, std::span<const double> second) {
  std::vector<std::size_t> weights;
  std::size_t rises = 0;
  std::size_t falls = 0;
  for (const double change : doubled_rank_changes(first, second)) {
    if (change == 0) continue;
    weights.push_back(static_cast<std::size_t>(std::abs(change)));
    (change > 0 ? rises : falls) += weights.back();
  }
  return {subset_tail(weights, falls), subset_tail(weights, rises)};
}

double median_of(std::vector<double> values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::nth_element(values.begin(), middle, values.end());
  return values.size() % 2 == 1 ? *middle : *std::max_element(values.begin(), middle) / 2 + *middle / 2;
}

LocationShift shift_between(std::vector<double> first, std::vector<double> second, std::size_t trimmed) {
  std::sort(first.begin(), first.end());
  std::sort(second.begin(), second.end());
  const std::size_t count = first.size() * second.size();
  const auto ranked = [&](std::size_t rank) { return ranked_difference(first, second, rank); };
  return {(ranked((count - 1) / 2) + ranked(count / 2)) / 2, ranked(trimmed), ranked(count - 1 - trimmed)};
}

LocationShift paired_shift(std::span<const double> first, std::span<const double> second) {
  std::vector<double> differences(first.size());
  std::transform(second.begin(), second.end(), first.begin(), differences.begin(), std::minus());
  const double median = median_of(differences);
  const auto [lowest, highest] = std::ranges::minmax(differences);
  if (differences.size() < fewest_pairs_for_interval) return {median, lowest, highest};
  const LocationShift all = shift_between({first.begin(), first.end()}, {second.begin(), second.end()},
                                          trimmed_for_pairs(first, second, median));
  return {median, std::clamp(all.low, lowest, median), std::clamp(all.high, median, highest)};
}

}  // namespace fabmark::results
