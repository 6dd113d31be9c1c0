#include "results/compare/mean_shift.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

namespace fabmark::results {
namespace {

/// Two launches can agree by chance, or because a tool rounds its figures. So the noise is taken to be at
/// least 1%.
constexpr double least_variance = 0.01 * 0.01;

double size_of(std::span<const double> values) { return static_cast<double>(values.size()); }

double mean_of(std::span<const double> values) {
  return std::reduce(values.begin(), values.end()) / size_of(values);
}

double squares_around_mean(std::span<const double> values) {
  const double mean = mean_of(values);
  double sum = 0;
  for (const double value : values) sum += (value - mean) * (value - mean);
  return sum;
}

}  // namespace

MeanShift MeanShift::between(std::span<const double> first, std::span<const double> second) {
  const std::size_t freedom = first.size() + second.size() - 2;
  const double variance =
      (squares_around_mean(first) + squares_around_mean(second)) / static_cast<double>(freedom);
  return {mean_of(second) - mean_of(first), std::max(variance, least_variance), freedom,
          1 / size_of(first) + 1 / size_of(second)};
}

MeanShift MeanShift::in_pairs(std::span<const double> differences) {
  const double variance = squares_around_mean(differences) / (size_of(differences) - 1);
  return {mean_of(differences), std::max(variance, least_variance), differences.size() - 1,
          1 / size_of(differences)};
}

double MeanShift::standard_error() const { return std::sqrt(variance * weight); }

double MeanShift::p() const { return student_above(std::abs(estimate) / standard_error(), freedom); }

double MeanShift::margin() const {
  // Bisects for the 97.5th percentile of t, which is 12.71 for one degree of freedom and less for more.
  double low = 0;
  double high = 13;
  while (high - low > 1e-4) {
    const double middle = (low + high) / 2;
    (student_above(middle, freedom) > 0.025 ? low : high) = middle;
  }
  return high * standard_error();
}

// For whole degrees of freedom, the chance of |T| < t is a finite series in the cosine of atan(t /
// sqrt(freedom)).
double student_above(double t, std::size_t freedom) {
  const double angle = std::atan(t / std::sqrt(static_cast<double>(freedom)));
  const double cosine = std::cos(angle);
  const bool odd = freedom % 2 == 1;
  double sum = 0;
  double term = std::sin(angle) * (odd ? cosine : 1);
  for (std::size_t k = odd ? 3 : 2; k <= freedom; k += 2) {
    sum += term;
    term *= cosine * cosine * static_cast<double>(k - 1) / static_cast<double>(k);
  }
  const double within = odd ? (angle + sum) * 2 / std::numbers::pi : sum;
  return std::max((1 - within) / 2, 0.0);
}

}  // namespace fabmark::results
