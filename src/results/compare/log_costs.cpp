#include "results/compare/log_costs.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "results/compare/shift.hpp"
#include "util/text.hpp"

namespace fabmark::results {
namespace {

using Distances = std::map<std::string_view, std::vector<double>>;

Readings medians_of_complete(const Distances& launches, std::size_t rows) {
  Readings readings;
  for (const auto& [launch, distances] : launches) {
    if (distances.size() == rows) readings.push_back({launch, median_of(distances)});
  }
  return readings;
}

}  // namespace

bool measures_throughput(const PointKey& key) {
  const std::string name = lower_case(key[Trait::benchmark] + " " + key[Trait::variant]);
  constexpr std::array signs{"bandwidth", "window", "stream", "copy"};
  return std::any_of(signs.begin(), signs.end(), [&](const char* sign) { return text_after(name, sign); });
}

const Metric& natural_metric(const PointKey& key, const Point& base, const Point& candidate) {
  // A metric that every row has comes first, then one that both sides have, then one that either has.
  const auto coverage = [&](const Metric& metric) {
    const std::size_t before = base.count(metric);
    const std::size_t after = candidate.count(metric);
    if (before > 0 && after > 0)
      return before == base.samples.size() && after == candidate.samples.size() ? 4 : 3;
    return before > 0 ? 2 : (after > 0 ? 1 : 0);
  };
  // Empty messages have a rate of zero, however fast they are.
  const Metric* best =
      measures_throughput(key) && key.bytes != 0U ? &metric_named("mb_per_s") : &metrics.front();
  const bool timed_by_step = key.step.has_value();
  for (const Metric& metric : metrics) {
    // The time for a whole row follows from --duration, unless the row is one step of a workload.
    const bool arbitrary = metric.name == "elapsed_us" && !timed_by_step && coverage(*best) > 0;
    if (!arbitrary && coverage(metric) > coverage(*best)) best = &metric;
  }
  return *best;
}

Readings log_costs(const Point& point, const Metric& metric) {
  // Zero has no logarithm, yet a rate that falls to zero must count as slower.
  constexpr double smallest = 1e-12;
  constexpr double largest = 1e100;
  Readings readings = point.readings(metric);
  for (Reading& reading : readings) {
    reading.value =
        std::log(std::clamp(reading.value, smallest, largest)) * (metric.better == Better::lower ? 1 : -1);
  }
  return readings;
}

Costs typical_costs(std::span<const Costs* const> rows) {
  Distances base;
  Distances candidate;
  for (const Costs* row : rows) {
    // The centre is of both sides together, so that it favours neither and the test stays exact.
    std::vector<double> all = values_of(row->base);
    for (const Reading& reading : row->candidate) all.push_back(reading.value);
    const double centre = median_of(std::move(all));
    for (const Reading& reading : row->base) base[reading.launch].push_back(reading.value - centre);
    for (const Reading& reading : row->candidate) candidate[reading.launch].push_back(reading.value - centre);
  }
  return {medians_of_complete(base, rows.size()), medians_of_complete(candidate, rows.size())};
}

}  // namespace fabmark::results
