#include "results/compare/log_costs.hpp"

#include <algorithm>
#include <cmath>

#include "results/compare/rank_statistics.hpp"

namespace fabmark::results {

namespace {

LaunchValues logarithms(LaunchValues launches, Better better) {
  // Zero has no logarithm, yet a rate that falls to zero, or a loss that rises from it, must count as worse.
  constexpr double smallest = 1e-12;
  constexpr double largest = 1e100;
  for (LaunchValue& launch : launches) {
    launch.value = std::log(std::clamp(launch.value, smallest, largest)) * (better == Better::lower ? 1 : -1);
  }
  return launches;
}

}  // namespace

const Metric& default_metric(const RowKey& key, const Measurement& base, const Measurement& candidate) {
  // A metric that every row has comes first, then one that both sides have, then one that either has.
  const auto coverage = [&](const Metric& metric) {
    const std::size_t before = base.count(metric);
    const std::size_t after = candidate.count(metric);
    if (before > 0 && after > 0)
      return before == base.samples.size() && after == candidate.samples.size() ? 4 : 3;
    return before > 0 ? 2 : (after > 0 ? 1 : 0);
  };
  // The rows' own metric wins among equals.
  const auto* best =
      std::ranges::find(metrics, (base.samples.empty() ? candidate : base).facts.metric, &Metric::name);
  if (best == metrics.end()) best = metrics.data();
  const bool timed_by_step = key.step.has_value();
  for (const Metric& metric : metrics) {
    // The time for a whole row follows from --duration, unless the row is one step of an application.
    const bool arbitrary = metric.name == "elapsed_us" && !timed_by_step && coverage(*best) > 0;
    if (!arbitrary && coverage(metric) > coverage(*best)) best = &metric;
  }
  return *best;
}

LaunchValues log_costs(const Measurement& measurement, const Metric& metric) {
  return logarithms(measurement.per_launch(metric), metric.better);
}

std::optional<LogCosts> log_losses(const Measurement& base, const Measurement& candidate) {
  const auto has_loss = [](const Measurement& side) {
    return std::any_of(side.samples.begin(), side.samples.end(),
                       [](auto& sample) { return sample.loss > 0; });
  };
  if (!has_loss(base) && !has_loss(candidate)) return std::nullopt;
  return LogCosts{logarithms(base.losses(), Better::lower), logarithms(candidate.losses(), Better::lower)};
}

LogCosts median_over_rows(std::span<const LogCosts* const> rows) {
  ValuesByLaunch base;
  ValuesByLaunch candidate;
  for (const LogCosts* row : rows) {
    // The centre is the median of both sides together, so that it favours neither and the test stays exact.
    std::vector<double> all = values_of(row->base);
    for (const LaunchValue& cost : row->candidate) all.push_back(cost.value);
    const double centre = median_of(std::move(all));
    for (const LaunchValue& cost : row->base) base[cost.launch].push_back(cost.value - centre);
    for (const LaunchValue& cost : row->candidate) candidate[cost.launch].push_back(cost.value - centre);
  }
  return {medians_of(base, rows.size()), medians_of(candidate, rows.size())};
}

}  // namespace fabmark::results
