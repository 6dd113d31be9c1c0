#include "results/trend/level_fitter.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "results/compare/rank_statistics.hpp"

namespace fabmark::results {
namespace {

/// The variance of normal noise, from its squares, of which a minority may be anything.
double variance_by_median(const std::vector<double>& squares) { return median_of(squares) / 0.455; }

/// Hampel's filter: a cost that is three standard deviations from the running median is replaced by it. A
/// cost that agrees with the median just before or after it stays, so that no outlier can move a step.
std::vector<double> without_outliers(const RowHistory& row) {
  std::vector<double> costs(row.points.size());
  std::ranges::transform(row.points, costs.begin(), &RowHistory::Point::cost);
  const std::ptrdiff_t last = std::ssize(costs) - 1;
  const auto night = static_cast<std::ptrdiff_t>(std::min<std::size_t>(costs.size() / row.nights(), 10));

  std::vector<double> medians;
  std::vector<double> squares;
  for (std::ptrdiff_t i = 0; i <= last; ++i) {
    // The window has five nights, and shrinks to three at the ends.
    const std::ptrdiff_t middle = std::clamp(i, night, last - night);
    const std::ptrdiff_t radius = std::min({2 * night, middle, last - middle});
    medians.push_back(median_of({costs.begin() + middle - radius, costs.begin() + middle + radius + 1}));
    squares.push_back(std::pow(costs.begin()[i] - medians.back(), 2));
  }
  const double limit = 3 * std::sqrt(variance_by_median(squares));
  for (std::ptrdiff_t i = 0; i <= last; ++i) {
    double& cost = costs.begin()[i];
    const auto is_far = [&](std::ptrdiff_t j) {
      return std::abs(cost - medians.begin()[std::clamp<std::ptrdiff_t>(j, 0, last)]) > limit;
    };
    if (is_far(i - 2 * night) && is_far(i) && is_far(i + 2 * night)) cost = medians.begin()[i];
  }
  return costs;
}

/// That of the two means, scaled so that it estimates the variance of one value.
double squared_difference(std::span<const double> first, std::span<const double> second) {
  const auto n = static_cast<double>(first.size());
  const auto m = static_cast<double>(second.size());
  return std::pow(std::reduce(first.begin(), first.end()) / n - std::reduce(second.begin(), second.end()) / m,
                  2) /
         (1 / n + 1 / m);
}

/// Without the squares beyond four standard deviations.
double trimmed_mean(std::vector<double> squares) {
  if (squares.empty()) return 0;
  const double limit = 16 * variance_by_median(squares);
  std::erase_if(squares, [&](double square) { return square > limit; });
  return std::reduce(squares.begin(), squares.end()) / static_cast<double>(squares.size());
}

/// From the differences between successive nights. It is at least that within the nights, which is known
/// better.
double launch_variance(const RowHistory& row, std::span<const double> costs) {
  std::vector<double> between;
  std::vector<double> within;
  for (std::size_t night = 0; night < row.nights(); ++night) {
    const auto costs_of = [&](std::size_t i) {
      return costs.subspan(row.night_starts[i], row.night(i).size());
    };
    const std::span own = costs_of(night);
    for (std::size_t i = 1; i < own.size(); ++i)
      within.push_back(squared_difference(own.subspan(i - 1, 1), own.subspan(i, 1)));
    if (night > 0) between.push_back(squared_difference(costs_of(night - 1), own));
  }
  constexpr double least = 1e-6;  // figures that never vary are taken to be good to 0.1%
  return std::max({trimmed_mean(between), trimmed_mean(within), least});
}

}  // namespace

LevelFitter::LevelFitter(const RowHistory& row) : row_(&row) {
  const std::vector<double> costs = without_outliers(row);
  centre_ = costs.front();
  variance_ = launch_variance(row, costs);
  sums_.reserve(costs.size() + 1);
  for (std::size_t i = 0; i < costs.size(); ++i) {
    const std::uint64_t x = row.points[i].launch;
    const double y = costs[i] - centre_;
    const Sums before = sums_.back();
    sums_.push_back({before.x + x, before.xx + x * x, before.y + y, before.xy + static_cast<double>(x) * y});
  }
}

LevelFit LevelFitter::fit(std::size_t begin, std::size_t end, std::span<const Transition> transitions) const {
  // A point depends on at most two levels, so the normal equations are tridiagonal.
  struct Equation {
    double diagonal = 0;
    double next = 0;
    double right = 0;
  };
  std::vector<Equation> equations(transitions.size() + 1);
  const auto add_flat = [&](Equation& level, std::size_t to) {
    level.diagonal += static_cast<double>(to - begin);
    level.right += sums_[to].y - sums_[begin].y;
    begin = to;
  };
  for (std::size_t k = 0; k < transitions.size(); ++k) {
    const Transition& transition = transitions[k];
    add_flat(equations[k], row_->position(transition.first));
    if (transition.is_step()) continue;
    // A point of a drift has gone the share s = (x - origin) / length of the way.
    const std::size_t to = row_->position(transition.last);
    const std::uint64_t origin = transition.first - 1;
    const auto length = static_cast<double>(transition.last - origin);
    const std::uint64_t count = to - begin;
    const std::uint64_t x = sums_[to].x - sums_[begin].x;
    const double y = sums_[to].y - sums_[begin].y;
    const double s = static_cast<double>(x - count * origin) / length;
    const double ss =
        static_cast<double>(sums_[to].xx - sums_[begin].xx - 2 * origin * x + count * origin * origin) /
        length / length;
    const double sy = (sums_[to].xy - sums_[begin].xy - static_cast<double>(origin) * y) / length;
    equations[k] = {equations[k].diagonal + static_cast<double>(count) - 2 * s + ss, s - ss,
                    equations[k].right + y - sy};
    equations[k + 1] = {ss, 0, sy};
    begin = to;
  }
  add_flat(equations.back(), end);

  for (std::size_t k = 1; k < equations.size(); ++k) {
    const double factor = equations[k - 1].next / equations[k - 1].diagonal;
    equations[k].diagonal -= factor * equations[k - 1].next;
    equations[k].right -= factor * equations[k - 1].right;
  }
  LevelFit fit{std::vector<Level>(equations.size())};
  Level level{0, 0};
  for (std::size_t k = equations.size(); k-- > 0;) {
    const auto [diagonal, next, right] = equations[k];
    level = {(right - next * level.cost) / diagonal,
             (variance_ + next * next / diagonal * level.variance) / diagonal};
    fit.levels[k] = {level.cost + centre_, level.variance};
    fit.score += right * right / diagonal / variance_;
  }
  return fit;
}

}  // namespace fabmark::results
