#pragma once

#include <cstddef>
#include <span>

// Student's t test, for launches that are too few for a rank test. It assumes that the noise is about normal.
namespace fabmark::results {

/// How far the mean of one sample lies above that of another.
struct MeanShift {
  double estimate;
  double variance;      ///< of one value around the mean of its sample
  std::size_t freedom;  ///< the degrees of freedom of `variance`
  double weight;        ///< the variance of `estimate` is `variance * weight`

  /// Of two independent samples, which have at least three values together.
  static MeanShift between(std::span<const double> first, std::span<const double> second);

  /// Of at least two differences within pairs.
  static MeanShift in_pairs(std::span<const double> differences);

  double standard_error() const;

  /// One-sided, in the direction of the estimate.
  double p() const;

  /// The distance from the estimate to each end of its 95% interval.
  double margin() const;
};

/// The chance that Student's t with these degrees of freedom exceeds `t`.
double student_above(double t, std::size_t freedom);

}  // namespace fabmark::results
