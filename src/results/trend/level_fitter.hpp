#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "results/trend/noise.hpp"
#include "results/trend/transition.hpp"

namespace fabmark::results {

struct Level {
  double cost;
  double variance;  ///< of that estimate
};

struct LevelFit {
  std::vector<Level> levels;  ///< one more than there are transitions
  double score = 0;           ///< twice the log-likelihood, plus a constant that depends only on the points
};

/// Fits levels to a row by least squares, once its outliers are replaced. Thanks to running sums, a fit takes
/// no longer for many points than for few.
class LevelFitter {
 public:
  /// The row has at least three nights.
  explicit LevelFitter(const RowHistory& row);

  /// For the points from `begin` to `end`. The transitions are in order, with a point at every level.
  LevelFit fit(std::size_t begin, std::size_t end, std::span<const Transition> transitions) const;

  /// Of a fit to the whole row.
  Residuals residuals(std::span<const Transition> transitions) const;

  /// Makes later fits as uncertain as noise that lasts makes them.
  void allow_for(const NoiseFit& noise) { variance_ *= noise.persistence; }

 private:
  /// Running sums over the points: x is the launch, and y the cost less `centre_`.
  struct Sums {
    std::uint64_t x = 0;
    std::uint64_t xx = 0;
    double y = 0;
    double xy = 0;
  };

  const RowHistory* row_;
  std::vector<Sums> sums_{1};
  double centre_;
  double own_variance_;  ///< of a launch within its night
  double variance_;      ///< of one launch, enlarged by the noise that it shares with others
};

}  // namespace fabmark::results
