#include "results/trend/verdicts.hpp"

#include <algorithm>
#include <cmath>

namespace fabmark::results {

std::vector<std::optional<ChangeVerdict>> verdicts_on(std::span<const Level> levels,
                                                      std::span<const double> accepted, double threshold,
                                                      std::size_t rows) {
  const double limit = std::log1p(threshold);
  const auto size = [&](std::size_t i) { return levels[i + 1].cost - levels[i].cost; };
  std::vector<double> counted{0};  // the levels without the accepted shares
  for (std::size_t i = 0; i < accepted.size(); ++i)
    counted.push_back(counted.back() + size(i) * (1 - accepted[i]));

  std::vector<std::optional<ChangeVerdict>> verdicts(accepted.size());
  std::vector<std::size_t> to_blame;
  bool fails = false;
  for (std::size_t i = 0; i < verdicts.size(); ++i) {
    if (size(i) < -limit) verdicts[i] = ChangeVerdict::faster;
    if (size(i) > limit) verdicts[i] = accepted[i] > 0 ? ChangeVerdict::accepted : ChangeVerdict::recovered;

    // The error is exceeded about once in 200 histories. The last transition is known to be significant.
    const double variance = i + 1 == verdicts.size() ? 0 : levels[i].variance + levels.back().variance;
    const double error = std::sqrt(variance * (7 + 2 * std::log(rows)));
    fails = fails || counted.back() - counted[i] > std::max(limit, error);
    const double best_since = std::ranges::min(std::span(counted).subspan(i + 1));
    const bool lasts = best_since - counted[i] > std::min(limit, std::abs(size(i)) / 2);
    if (fails && lasts) to_blame.push_back(i);
  }
  // Changes within the threshold are named only where it takes several of them to fail.
  const auto is_small = [&](std::size_t i) { return counted[i + 1] - counted[i] <= limit; };
  if (!std::ranges::all_of(to_blame, is_small)) std::erase_if(to_blame, is_small);
  for (const std::size_t i : to_blame) verdicts[i] = ChangeVerdict::slower;
  return verdicts;
}

}  // namespace fabmark::results
