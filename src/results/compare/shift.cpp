#include "results/compare/shift.hpp"

#include <algorithm>
#include <functional>

namespace fabmark::results {
namespace {

/// The difference of a given rank, from 0, between two sorted samples. It bisects on the value, since there
/// can be too many differences to list.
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

template <class Ranked>
Shift shift_of(std::size_t count, std::size_t trimmed, const Ranked& ranked) {
  return {(ranked((count - 1) / 2) + ranked(count / 2)) / 2, ranked(trimmed), ranked(count - 1 - trimmed)};
}

}  // namespace

double median_of(std::vector<double> values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::nth_element(values.begin(), middle, values.end());
  return values.size() % 2 == 1 ? *middle : *std::max_element(values.begin(), middle) / 2 + *middle / 2;
}

Shift shift_between(std::vector<double> first, std::vector<double> second, std::size_t trimmed) {
  std::sort(first.begin(), first.end());
  std::sort(second.begin(), second.end());
  return shift_of(first.size() * second.size(), trimmed,
                  [&](std::size_t rank) { return ranked_difference(first, second, rank); });
}

Shift paired_shift(std::span<const double> first, std::span<const double> second, std::size_t trimmed) {
  std::vector<double> differences(first.size());
  std::transform(second.begin(), second.end(), first.begin(), differences.begin(), std::minus());
  std::sort(differences.begin(), differences.end());
  return shift_of(differences.size(), trimmed, [&](std::size_t rank) { return differences[rank]; });
}

}  // namespace fabmark::results
