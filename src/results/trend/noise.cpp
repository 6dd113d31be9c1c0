#include "results/trend/noise.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "results/compare/rank_statistics.hpp"

namespace fabmark::results {
namespace {

struct NoiseKind {
  double carry;  ///< the correlation of the lasting part from one night to the next
  double share;  ///< of the variance that lasts
};

constexpr std::array<NoiseKind, 5> lasting_kinds{{{0.35, 1}, {0.55, 1}, {0.75, 1}, {0.9, 1}, {0.8, 0.6}}};

/// Of noise that lasts against independent noise. Higher odds give fewer false alarms, and miss more changes.
constexpr double prior_odds = 0.3;

/// Twice the log-likelihood, at the best total variance. A Kalman filter predicts each night from the past.
double noise_score(std::span<const double> nights, const NoiseKind& kind) {
  const double decay = kind.carry * kind.carry;
  double predicted = 0;
  double uncertainty = kind.share;  // the variance of `predicted`
  double squares = 0;
  double log_variances = 0;
  for (const double night : nights) {
    const double variance = uncertainty + 1 - kind.share;
    const double error = night - predicted;
    squares += error * error / variance;
    log_variances += std::log(variance);
    const double gain = uncertainty / variance;
    predicted = kind.carry * (predicted + gain * error);
    uncertainty = decay * uncertainty * (1 - gain) + (1 - decay) * kind.share;
  }
  const auto count = static_cast<double>(nights.size());
  constexpr double least = 1e-8;  // for figures that never vary
  return -count * std::log(squares / count + least) - log_variances;
}

/// The mean likelihood of the kinds, with the persistence of the likeliest.
NoiseFit fit_lasting(const Residuals& residuals) {
  std::array<NoiseFit, lasting_kinds.size()> fits{};
  std::ranges::transform(lasting_kinds, fits.begin(), [&](const NoiseKind& kind) {
    return NoiseFit{noise_score(residuals.nights, kind), 1 + kind.share * 2 * kind.carry / (1 - kind.carry)};
  });
  const NoiseFit best = std::ranges::max(fits, {}, &NoiseFit::score);
  double sum = 0;
  for (const NoiseFit& fit : fits) sum += std::exp((fit.score - best.score) / 2);
  return {best.score + 2 * std::log(sum / lasting_kinds.size()), best.persistence};
}

/// Noise that lasts is shared by a night's launches. So independent noise scores up to 4 more if the nights
/// scatter no more than their launches' own noise explains.
NoiseFit fit_independent(const Residuals& residuals) {
  const std::vector<double>& nights = residuals.nights;
  NoiseFit fit{noise_score(nights, {0, 0}), 1};
  if (residuals.least_variance == 0) return fit;
  const auto count = static_cast<double>(nights.size());
  const double variance = std::inner_product(nights.begin(), nights.end(), nights.begin(), 0.0) / count;
  const double excess = std::max(variance / residuals.least_variance, 1.0);
  fit.score += std::max(4 - count * (excess - 1 - std::log(excess)), 0.0);
  return fit;
}

}  // namespace

double variance_by_median(const std::vector<double>& squares) { return median_of(squares) / 0.455; }

double trimmed_variance(std::vector<double> squares) {
  if (squares.empty()) return 0;
  const double limit = 16 * variance_by_median(squares);
  std::erase_if(squares, [&](double square) { return square > limit; });
  return std::reduce(squares.begin(), squares.end()) / static_cast<double>(squares.size());
}

// The share of the rows whose noise lasts is found by expectation-maximisation. The prior counts as one more
// row.
NoiseModel::NoiseModel(std::span<const Residuals> steady_rows) : odds_(prior_odds) {
  std::vector<double> ratios;  // of the likelihoods, independent over lasting
  for (const Residuals& row : steady_rows)
    ratios.push_back(std::exp((fit_independent(row).score - fit_lasting(row).score) / 2));
  for (int round = 0; round < 10; ++round) {
    double lasting = prior_odds / (1 + prior_odds);
    for (const double ratio : ratios) lasting += odds_ / (odds_ + ratio);
    odds_ = lasting / (static_cast<double>(ratios.size()) + 1 - lasting);
  }
}

NoiseFit NoiseModel::fit(const Residuals& residuals) const {
  NoiseFit lasting = fit_lasting(residuals);
  lasting.score += 2 * std::log(odds_);
  return std::ranges::max(fit_independent(residuals), lasting, {}, &NoiseFit::score);
}

}  // namespace fabmark::results
