#include "bench/tune/comparer.hpp"

#include <algorithm>
#include <utility>

#include "bench/coll/collectives.hpp"

namespace fabmark::bench {

std::vector<double> Comparer::gains(const CollectiveOptions& options, Size size,
                                    const AddTrials& add_trials) {
  std::vector<double> found;
  const Sweep sweep{options.sweep.timing, job_.watchdog(),
                    [&](Result row) {
                      found.push_back(row.wrong > 0U ? 0 : row.speedup.value_or(1));
                      row.benchmark = options.benchmark;
                      job_.show_perf(std::move(row));
                    },
                    job_.sample_sink()};
  const std::string name = fmt::format("{} of {}", name_of(options.collective), format_bytes(size.bytes));
  sweep.run_point(name, [&](Point& point) {
    auto& scenario = point.keep<Scenario>(job_, common_start_, options, size);
    scenario.fill_in(describe_collective);
    add_trials(scenario, point);
    if (!std::exchange(has_begun_, true)) job_.begin({});
    point.comparisons.emplace_back([](std::vector<Result>& rows) {
      for (Result& row : rows) set_speedup(row, rows.front());
    });
    // With nothing to compare there is nothing to time.
    if (point.trials.size() == 1) point.trials.clear();
  });
  return found.empty() ? std::vector{1.0} : found;
}

std::optional<double> Comparer::confirmed_gain(const CollectiveOptions& options, Size size,
                                               const AddTrials& add_trials) {
  std::array<double, 3> measured{};
  for (double& gain : measured) {
    gain = gains(with_more_time(options), size, add_trials).back();
    if (gain < clear_gain) return std::nullopt;
  }
  return std::ranges::min(measured);
}

bool Comparer::holds(const CollectiveOptions& options, Size size, const AddTrials& add_trials) {
  return gains(with_more_time(options), size, add_trials).back() >= 1;
}

coll::SizeRange Comparer::holding_range(const CollectiveOptions& options, const SizeClass& sizes,
                                        const AddTrials& add_trials) {
  auto [size, range] = sizes;
  if (size.count == 0) return range;
  const std::size_t unit = size.bytes / size.count;
  const auto holds_for = [&](std::size_t count) { return holds(options, {count, count * unit}, add_trials); };
  if (!holds_for(divide_up(range.from, unit))) range.from = size.bytes;
  if (!holds_for((range.below - 1) / unit)) range.below = size.bytes + 1;
  return range;
}

CollectiveOptions with_more_time(CollectiveOptions options) {
  options.sweep.timing.duration *= 3;
  return options;
}

std::size_t clear_winner(const std::vector<double>& gains) {
  const auto best = std::ranges::max_element(gains);
  return *best >= clear_gain ? best - gains.begin() : 0;
}

}  // namespace fabmark::bench
