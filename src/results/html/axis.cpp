#include "results/html/axis.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "util/units.hpp"

namespace fabmark::results {
namespace {

constexpr double most_ticks = 7;

/// Keeps the arithmetic finite whatever a file holds.
double bounded(double value) { return std::clamp(value, -1e18, 1e18); }

/// The multiples, between low and high, of the smallest step of 1, 2 or 5 times a power of ten that gives few
/// enough ticks.
std::vector<double> round_values(double low, double high) {
  const double rough = (high - low) / (most_ticks - 1);
  const double power = std::pow(10, std::floor(std::log10(rough)));
  const double step = power * (rough <= power ? 1 : rough <= 2 * power ? 2 : rough <= 5 * power ? 5 : 10);
  std::vector<double> values;
  for (int i = 0; i <= most_ticks; ++i) {
    const double value = (std::ceil(low / step) + i) * step;
    if (value <= high) values.push_back(value == 0 ? 0 : value);
  }
  return values;
}

/// Powers of `base`, each times every factor, thinned out to few enough ticks.
std::vector<double> powers_between(double low, double high, double base,
                                   std::initializer_list<double> factors) {
  const auto exponent = [&](double value) {
    return static_cast<int>(std::floor(std::log(value) / std::log(base)));
  };
  const int stride = static_cast<int>(std::ceil((exponent(high) - exponent(low) + 1) / most_ticks));
  std::vector<double> values;
  for (int power = exponent(low); power <= exponent(high); ++power) {
    for (const double factor : factors) {
      const double value = factor * std::pow(base, power);
      if (power % stride == 0 && value >= low && value <= high) values.push_back(value);
    }
  }
  return values;
}

std::string tick_label(double value) {
  if (value >= 1e6) return fmt::format("{:.4g}M", value / 1e6);
  return value >= 1e4 ? fmt::format("{:.4g}k", value / 1e3) : fmt::format("{:.4g}", value);
}

}  // namespace

Axis::Axis(Scale scale, const std::vector<double>& values) : scale_(scale) {
  double smallest = std::numeric_limits<double>::max();
  for (const double value : values) {
    if (value > 0) smallest = std::min(smallest, value);
    has_zero_ = has_zero_ || value <= 0;
  }
  zero_ = smallest == std::numeric_limits<double>::max() ? 1 : std::max(bounded(smallest) / 4, 1e-18);
  const auto [low, high] = std::minmax_element(values.begin(), values.end());
  low_ = place_of(*low);
  high_ = place_of(*high);
  const double least_margin = scale == Scale::linear ? std::max(std::abs(high_) * 0.001, 1e-9) : 0.05;
  const double margin = std::max((high_ - low_) * 0.04, least_margin);
  low_ -= margin;
  high_ += margin;
}

double Axis::place_of(double value) const {
  return scale_ == Scale::linear ? bounded(value) : std::log(std::max(bounded(value), zero_));
}

double Axis::share(double value) const { return (place_of(value) - low_) / (high_ - low_); }

std::vector<double> Axis::tick_values() const {
  if (scale_ == Scale::linear) return round_values(low_, high_);
  const double low = has_zero_ ? zero_ * 3 : std::exp(low_);
  const double high = std::exp(high_);
  if (scale_ == Scale::log_bytes) return powers_between(std::max(low, 1.0), high, 2, {1});
  if (high > low * 300) return powers_between(low, high, 10, {1});
  if (high > low * 6) return powers_between(low, high, 10, {1, 2, 5});
  return high > low ? round_values(low, high) : std::vector<double>{};
}

std::vector<Axis::Tick> Axis::ticks() const {
  std::vector<Tick> ticks;
  if (has_zero_ && scale_ != Scale::linear) ticks.push_back({share(0), "0"});
  for (const double value : tick_values()) {
    const bool bytes = scale_ == Scale::log_bytes;
    ticks.push_back(
        {share(value), bytes ? format_bytes(static_cast<std::uint64_t>(value)) : tick_label(value)});
  }
  return ticks;
}

}  // namespace fabmark::results
