#include "analysis/metric.hpp"

#include "core/error.hpp"
#include "import/text.hpp"

namespace fabmark {

const Metric& metric_named(std::string_view name) {
  if (name == "bandwidth") name = "mb_per_s";
  if (name == "median") name = "p50_us";
  for (const Metric& metric : metrics) {
    const bool without_unit = metric.name.starts_with(name) && metric.name.substr(name.size()) == "_us";
    if (metric.name == name || without_unit) return metric;
  }
  std::string names;
  for (const Metric& metric : metrics) append_word(names, metric.name);
  fail<UsageError>("'{}' is not one of {}", name, names);
}

}  // namespace fabmark
