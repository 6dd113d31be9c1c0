#pragma once

#include <span>
#include <vector>

namespace fabmark::results {

/// The variance of normal noise, from its squares, of which a minority may be anything.
double variance_by_median(const std::vector<double>& squares);

/// The mean of the squares, without those beyond four standard deviations.
double trimmed_variance(std::vector<double> squares);

/// What is left of a row once its levels are fitted.
struct Residuals {
  std::vector<double> nights;  ///< each night's mean distance from the fit
  double least_variance;       ///< what the scatter within the nights gives such a mean; 0 if unknown
};

/// The kind of noise that best explains some residuals.
struct NoiseFit {
  double score;        ///< twice the logarithm of its likelihood and its prior odds, plus a constant
  double persistence;  ///< the variance of a mean of many nights, over what it is for independent ones

  bool lasts() const { return persistence > 1; }
};

/// The noise from night to night is independent, or it lasts. Then a share of it carries over to the next
/// night: it is an autoregressive process of order 1, plus white noise.
class NoiseModel {
 public:
  /// Learns which is likelier from rows that did not change, of which there may be none.
  explicit NoiseModel(std::span<const Residuals> steady_rows);

  NoiseFit fit(const Residuals& residuals) const;

 private:
  double odds_;  ///< of noise that lasts
};

}  // namespace fabmark::results
