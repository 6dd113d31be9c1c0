#include "results/trend/level_fitter.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "results/compare/rank_statistics.hpp"

namespace fabmark::results {
namespace {

/// Hampel's filter: a cost that is three standard deviations from the running median is replaced by it. A
/// cost that agrees with the median two nights before or after it stays, so that no outlier can move a step.
std::vector<double> without_outliers(const RowHistory& row) {
  const std::ptrdiff_t last = std::ssize(row.night_costs) - 1;
  std::vector<double> medians;
  std::vector<double> squares;
  for (std::ptrdiff_t night = 0; night <= last; ++night) {
    // The window has five nights, and shrinks to three at the ends.
    const std::ptrdiff_t middle = std::clamp<std::ptrdiff_t>(night, 1, last - 1);
    const auto radius = std::min<std::ptrdiff_t>({2, middle, last - middle});
    const auto centre = row.night_costs.begin() + middle;
    medians.push_back(median_of({centre - radius, centre + radius + 1}));
    for (const RowHistory::Point& point : row.night(night))
      squares.push_back(std::pow(point.cost - medians.back(), 2));
  }
  const double limit = 3 * std::sqrt(variance_by_median(squares));
  std::vector<double> costs;
  for (std::ptrdiff_t night = 0; night <= last; ++night) {
    for (const RowHistory::Point& point : row.night(night)) {
      const auto is_far = [&](std::ptrdiff_t other) {
        return std::abs(point.cost - medians.begin()[std::clamp<std::ptrdiff_t>(other, 0, last)]) > limit;
      };
      costs.push_back(is_far(night - 2) && is_far(night) && is_far(night + 2) ? medians.begin()[night]
                                                                              : point.cost);
    }
  }
  return costs;
}

double mean_of(std::span<const double> values) {
  return std::reduce(values.begin(), values.end()) / static_cast<double>(values.size());
}

/// The squared difference of the two means, scaled so that it estimates the variance of one value.
double squared_difference(std::span<const double> first, std::span<const double> second) {
  return std::pow(mean_of(first) - mean_of(second), 2) /
         (1 / static_cast<double>(first.size()) + 1 / static_cast<double>(second.size()));
}

}  // namespace

LevelFitter::LevelFitter(const RowHistory& row) : row_(&row) {
  const std::vector<double> costs = without_outliers(row);
  centre_ = costs.front();
  sums_.reserve(costs.size() + 1);
  for (std::size_t i = 0; i < costs.size(); ++i) {
    const std::uint64_t x = row.points[i].launch;
    const double y = costs[i] - centre_;
    const Sums before = sums_.back();
    sums_.push_back({before.x + x, before.xx + x * x, before.y + y, before.xy + static_cast<double>(x) * y});
  }

  // The noise is estimated from successive launches and successive nights, which few steps lie between.
  const auto costs_of = [&](std::size_t night) {
    return std::span(costs).subspan(row.night_starts[night], row.night(night).size());
  };
  std::vector<double> between;
  std::vector<double> within;
  for (std::size_t night = 0; night < row.nights(); ++night) {
    const std::span own = costs_of(night);
    for (std::size_t i = 1; i < own.size(); ++i) within.push_back(std::pow(own[i] - own[i - 1], 2) / 2);
    if (night > 0) between.push_back(squared_difference(costs_of(night - 1), own));
  }
  own_variance_ = trimmed_variance(within);
  constexpr double least = 1e-6;  // figures that never vary are taken to be good to 0.1%
  variance_ = std::max({trimmed_variance(between), own_variance_, least});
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

Residuals LevelFitter::residuals(std::span<const Transition> transitions) const {
  const std::vector<Level> levels = fit(0, row_->points.size(), transitions).levels;
  Residuals residuals{
      {}, own_variance_ * static_cast<double>(row_->nights()) / static_cast<double>(row_->points.size())};
  std::size_t passed = 0;
  for (std::size_t night = 0; night < row_->nights(); ++night) {
    const std::size_t begin = row_->night_starts[night];
    const std::size_t end = row_->night_starts[night + 1];
    double sum = sums_[end].y - sums_[begin].y;
    for (const RowHistory::Point& point : row_->night(night)) {
      while (passed < transitions.size() && transitions[passed].last <= point.launch) ++passed;
      const double gone = passed < transitions.size() ? transitions[passed].share_at(point.launch) : 0;
      sum -=
          (gone > 0 ? std::lerp(levels[passed].cost, levels[passed + 1].cost, gone) : levels[passed].cost) -
          centre_;
    }
    residuals.nights.push_back(sum / static_cast<double>(end - begin));
  }
  return residuals;
}

}  // namespace fabmark::results
