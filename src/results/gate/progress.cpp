#include "results/gate/progress.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdio>

#include "results/compare/log_costs.hpp"
#include "results/compare/rank_statistics.hpp"

namespace fabmark::results {

PairProgress::PairProgress(const Metric* metric)
    : metric_(metric), on_terminal_(isatty(STDERR_FILENO) != 0) {}

void PairProgress::add_pair(const ResultSet& base, const ResultSet& candidate) {
  std::map<RowKey, const Measurement*> after;
  for (const auto& [key, measurement] : candidate.measurements())
    after[key.without(chosen_columns)] = &measurement;
  for (const auto& [key, before] : base.measurements()) {
    const auto same = candidate.measurements().find(key);
    const auto alike = after.find(key.without(chosen_columns));
    if (alike == after.end() || before.is_interval) continue;
    const Measurement& other = same != candidate.measurements().end() ? same->second : *alike->second;
    const Metric& metric = metric_ != nullptr ? *metric_ : default_metric(key, before, other);
    const LaunchValues from = log_costs(before, metric);
    const LaunchValues to = log_costs(other, metric);
    if (!from.empty() && !to.empty()) log_ratios_[key].push_back(to[0].value - from[0].value);
  }
}

std::string PairProgress::ratio_text() const {
  std::vector<double> rows;
  rows.reserve(log_ratios_.size());
  for (const auto& [key, ratios] : log_ratios_) rows.push_back(median_of(ratios));
  if (rows.empty()) return "";
  const std::string text = fmt::format(", ratio {:.3f}", std::exp(median_of(rows)));
  return rows.size() == 1 ? text
                          : fmt::format("{} (worst row {:.3f})", text, std::exp(std::ranges::max(rows)));
}

void PairProgress::show(const StoppingRule& rule, std::size_t pair, std::size_t undecided) const {
  std::string text = fmt::format("pair {}", pair);
  if (rule.is_fixed()) text += fmt::format(" of {}", pair - 1 + rule.pairs_left());
  if (rule.pairs() > 0) {
    text += ratio_text();
    text += rule.is_fixed()
                ? fmt::format(", about {:.0f} s left", rule.seconds_left())
                : fmt::format(", {} undecided, at most {:.0f} s left", undecided, rule.seconds_left());
  }
  clear();
  std::fputs((on_terminal_ ? text : text + "\n").c_str(), stderr);
}

void PairProgress::clear() const {
  if (on_terminal_) std::fputs("\r\033[K", stderr);
}

}  // namespace fabmark::results
