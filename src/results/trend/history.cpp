#include "results/trend/history.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "results/compare/curves.hpp"
#include "results/compare/rank_statistics.hpp"

namespace fabmark::results {
namespace {

/// A pause ends a night if it is at least half the mean pause, so launches at even intervals are a night
/// each. Without any long pause, each launch is a night.
std::vector<std::size_t> night_starts_of(const RowHistory& row, std::span<const DatedLaunch> launches) {
  using namespace std::chrono_literals;
  const std::size_t count = row.points.size();
  const auto time = [&](std::size_t point) { return launches[row.points[point].launch].time; };
  const auto mean_pause = (time(count - 1) - time(0)) / count;
  const auto long_pause = std::clamp<LaunchTime::duration>(mean_pause / 2, 10min, 6h);
  std::vector<std::size_t> starts{0};
  for (std::size_t i = 1; i < count; ++i) {
    if (time(i) - time(i - 1) >= long_pause) starts.push_back(i);
  }
  starts.push_back(count);
  if (starts.size() > 2) return starts;
  starts.resize(count + 1);
  std::iota(starts.begin(), starts.end(), 0);
  return starts;
}

double median_cost(std::span<const RowHistory::Point> points) {
  std::vector<double> costs(points.size());
  std::ranges::transform(points, costs.begin(), &RowHistory::Point::cost);
  return median_of(std::move(costs));
}

/// For each launch that has most of the sizes, the median of its distances from the rows' medians, with
/// the caveats that all sizes have.
std::vector<RowHistory::Point> median_over_sizes(const Curve& curve, std::span<const RowHistory> rows) {
  std::map<std::size_t, std::vector<double>> distances;
  std::map<std::size_t, CaveatBits> absent;
  for (const std::size_t member : curve.members) {
    const std::vector<RowHistory::Point>& points = rows[member].points;
    const double centre = median_cost(points);
    for (const RowHistory::Point& point : points) {
      distances[point.launch].push_back(point.cost - centre);
      absent[point.launch] |= ~point.caveats;
    }
  }
  std::vector<RowHistory::Point> medians;
  for (auto& [launch, values] : distances) {
    if (4 * values.size() > 3 * curve.members.size())
      medians.push_back({launch, median_of(std::move(values)), 0, ~absent[launch]});
  }
  return medians;
}

}  // namespace

std::size_t RowHistory::position(std::size_t launch) const {
  // Fits ask this very often, and most rows are in every launch.
  const std::size_t guess = launch - points.front().launch;
  if (guess < points.size() && points[guess].launch == launch) return guess;
  return static_cast<std::size_t>(std::ranges::lower_bound(points, launch, {}, &Point::launch) -
                                  points.begin());
}

double RowHistory::figure(double cost) const {
  return std::exp(metric->better == Better::lower ? cost : -cost);
}

History::History(std::vector<DatedLaunch> all_launches, std::vector<RowHistory> single_rows)
    : launches(std::move(all_launches)), rows(std::move(single_rows)), measured_rows(rows.size()) {
  std::vector<const RowKey*> keys(rows.size());
  std::ranges::transform(rows, keys.begin(), [](const RowHistory& row) { return &row.key(); });
  const std::vector<Curve> curves = curves_through(keys);
  for (std::size_t i = 0; i < curves.size(); ++i) {
    for (const std::size_t member : curves[i].members) rows[member].curve = i;
    if (curves[i].members.size() < 2) continue;
    RowHistory together{.keys = {curves[i].key},
                        .metric = rows[curves[i].members.back()].metric,
                        .points = median_over_sizes(curves[i], rows),
                        .all_sizes = true,
                        .curve = i};
    if (!together.points.empty()) rows.push_back(std::move(together));
  }

  for (RowHistory& row : rows) {
    row.night_starts = night_starts_of(row, launches);
    for (std::size_t i = 0; i < row.nights(); ++i) row.night_costs.push_back(median_cost(row.night(i)));
  }
}

}  // namespace fabmark::results
