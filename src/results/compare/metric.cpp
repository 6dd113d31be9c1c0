#include "results/compare/metric.hpp"

#include "util/error.hpp"
#include "util/text.hpp"

namespace fabmark::results {

const Metric& metric_named(std::string_view name) {
  if (name == "bandwidth") name = "mb_per_s";
  if (name == "median") name = "p50_us";
  for (const Metric& metric : metrics) {
    const bool without_unit = metric.name.starts_with(name) && metric.name.substr(name.size()) == "_us";
    if (metric.name == name || without_unit) return metric;
  }
  fail<UsageError>("'{}' is not one of {}", name, joined(metrics, ", ", &Metric::name));
}

}  // namespace fabmark::results
