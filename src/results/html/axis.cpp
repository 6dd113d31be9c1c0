#include "results/html/axis.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "results/html/dates.hpp"
#include "util/text.hpp"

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
  int stride = static_cast<int>(std::ceil((exponent(high) - exponent(low) + 1) / most_ticks));
  // Sizes go by a stride that divides ten, so that 1 KiB and 1 MiB are among them.
  if (base == 2 && stride > 2) stride = stride > 5 ? 10 : 5;
  std::vector<double> values;
  for (int power = exponent(low); power <= exponent(high); ++power) {
    for (const double factor : factors) {
      const double value = factor * std::pow(base, power);
      if (power % stride == 0 && value >= low && value <= high) values.push_back(value);
    }
  }
  return values;
}

/// `names` are those of units that grow by 1000, the first of which is `smallest` in the value's own unit.
std::string in_best_unit(double value, int digits, double smallest, const Words& names) {
  constexpr double step = 1000;
  std::size_t unit = 0;
  value /= smallest;
  for (; std::abs(value) >= step * (1 - 1e-12) && unit + 1 < names.size(); ++unit) value /= step;
  return fmt::format("{:.{}g} {}", value, std::abs(value) < 1e4 ? digits : 12, names[unit]);
}

}  // namespace

std::string size_text(std::uint64_t bytes) {
  constexpr std::array names{"B", "KiB", "MiB", "GiB", "TiB"};
  std::size_t unit = 0;
  for (; bytes > 0 && bytes % 1024 == 0 && unit + 1 < names.size(); ++unit) bytes /= 1024;
  return fmt::format("{} {}", bytes, names[unit]);
}

Unit unit_of_column(std::string_view column) {
  if (column.ends_with("_us")) return Unit::microseconds;
  if (column.ends_with("mb_per_s")) return Unit::mb_per_s;
  return column == "speedup" ? Unit::factor : Unit::number;
}

std::string with_unit(double value, Unit unit, int digits) {
  if (value == 0 && unit != Unit::bytes && unit != Unit::date) return "0";
  switch (unit) {
    case Unit::bytes:
      return size_text(static_cast<std::uint64_t>(std::clamp(value, 0.0, 1e19)));
    case Unit::microseconds:
      return in_best_unit(value, digits, 1e-3, {"ns", "µs", "ms", "s"});
    case Unit::mb_per_s:
      return in_best_unit(value, digits, 1e-6, {"B/s", "kB/s", "MB/s", "GB/s", "TB/s"});
    case Unit::factor:
      return fmt::format("{:.{}g}×", value, digits);
    case Unit::share:
      return fmt::format("{:.3g}%", 100 * value);
    case Unit::date:
      return minute_text(value);
    case Unit::ranks:
      return fmt::format("{:.0f} rank{}", value, value == 1 ? "" : "s");
    case Unit::percentile:
      return fmt::format("{:.{}g}", 100 - 100 / value, 3 + static_cast<int>(std::log10(value)));
    case Unit::step:
    case Unit::number:
      break;
  }
  const double size = std::abs(value);
  if (size >= 1e6 && size < 1e9) return fmt::format("{:.{}g} million", value / 1e6, digits);
  return fmt::format("{:.{}g}", value, size >= 1e3 && size < 1e6 ? std::max(digits, 6) : digits);
}

Axis::Axis(Scale scale, Unit unit, const std::vector<double>& values) : scale_(scale), unit_(unit) {
  double smallest = std::numeric_limits<double>::max();
  for (const double value : values) {
    if (value > 0) smallest = std::min(smallest, value);
    has_zero_ = has_zero_ || value <= 0;
  }
  zero_ = smallest == std::numeric_limits<double>::max() ? 1 : std::max(bounded(smallest) / 4, 1e-18);
  const auto [low, high] = std::minmax_element(values.begin(), values.end());
  largest_ = *high;
  if (unit == Unit::bytes || unit == Unit::ranks) measured_.insert(values.begin(), values.end());
  low_ = place_of(*low);
  high_ = place_of(*high);
  const double linear_margin = std::max(std::abs(high_) * (*low == *high ? 0.001 : 1e-7), 1e-9);
  const double least_margin = scale == Scale::log ? 0.05 : unit == Unit::date ? 1 : linear_margin;
  const double margin = std::max((high_ - low_) * 0.04, least_margin);
  low_ -= margin;
  high_ += margin;
}

double Axis::place_of(double value) const {
  return scale_ == Scale::linear ? bounded(value) : std::log(std::max(bounded(value), zero_));
}

double Axis::share(double value) const { return (place_of(value) - low_) / (high_ - low_); }

std::vector<double> Axis::tick_values() const {
  if (scale_ == Scale::linear) {
    std::vector<double> values = round_values(low_, high_);
    if (unit_ == Unit::step) std::erase_if(values, [](double value) { return value != std::floor(value); });
    return values;
  }
  const double low = has_zero_ ? zero_ * 3 : std::exp(low_);
  const double high = std::exp(high_);
  if (unit_ == Unit::percentile) {
    std::vector<double> values{1, 2};
    for (int nines = 1; std::pow(10, nines) < largest_; ++nines) values.push_back(std::pow(10, nines));
    values.push_back(largest_);
    return values;
  }
  if (!measured_.empty()) {
    std::vector<double> powers = powers_between(std::max(low, 1.0), high, 2, {1});
    const bool few = measured_.size() <= (unit_ == Unit::ranks ? 12 : 4);
    if (!few && powers.size() > 1) return powers;
    return {measured_.upper_bound(0), measured_.end()};
  }
  if (high > low * 300) return powers_between(low, high, 10, {1});
  if (high > low * 6) return powers_between(low, high, 10, {1, 2, 5});
  if (high > low * 3) return powers_between(low, high, 10, {1, 1.5, 2, 3, 4, 5, 7});
  return high > low ? round_values(low, high) : std::vector<double>{};
}

std::vector<Axis::Tick> Axis::ticks() const {
  std::vector<Tick> ticks;
  if (unit_ == Unit::date) {
    for (const auto& [time, text] : date_ticks(low_, high_)) ticks.push_back({share(time), text});
    return ticks;
  }
  if (has_zero_ && scale_ != Scale::linear) ticks.push_back({share(0), "0"});
  for (const double value : tick_values())
    ticks.push_back({share(value), unit_ == Unit::ranks ? with_unit(value, Unit::number) : label(value)});
  return ticks;
}

std::string Axis::label(double value) const {
  if (unit_ == Unit::percentile && (value == 1 || value == largest_)) return value == 1 ? "min" : "max";
  // Ticks are round, so these digits are only used where neighbours would otherwise read the same.
  return with_unit(value, unit_, 9);
}

}  // namespace fabmark::results
