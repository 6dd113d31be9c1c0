#include "bench/replay/sampled_step.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace fabmark::bench {
namespace {

/// An async call that takes at least this share of the step is sampled at least so often.
constexpr double least_share_that_matters = 0.01;
constexpr double fewest_async_calls = 4;

bool is_in(const Partition& partition, int rank) {
  return std::ranges::any_of(partition,
                             [rank](const auto& members) { return std::ranges::count(members, rank) > 0; });
}

}  // namespace

void SampledStep::choose_share(const WorkloadStep& step, std::span<const double> call_us, Duration budget) {
  const auto calls_of = [&](std::size_t call) { return static_cast<double>(step.calls[call].repeats); };
  double whole_us = step.compute_us();
  for (std::size_t call = 0; call < call_us.size(); ++call) whole_us += calls_of(call) * call_us[call];
  share = in_microseconds(budget) / whole_us;

  double longest_async_us = 0;
  double its_calls = 0;
  for (std::size_t call = 0; call < call_us.size(); ++call) {
    const double time = calls_of(call) * call_us[call];
    if (!step.calls[call].async || time < least_share_that_matters * whole_us) continue;
    share = std::max(share, fewest_async_calls / calls_of(call));
    if (time > longest_async_us) longest_async_us = time, its_calls = calls_of(call);
  }
  share = std::min(share, 1.0);
  if (its_calls <= 1) return;
  const double sampled = std::round(its_calls * share);
  share = sampled / its_calls;
  backlog_scale = (its_calls - 1) / (sampled - 1);
}

SampledStep::SampledStep(const WorkloadStep& step, std::span<const double> call_us, Duration budget,
                         int rank) {
  choose_share(step, call_us, budget);
  std::vector<bool> takes_part;
  for (const WorkloadStep::Call& call : step.calls) {
    const auto sampled = static_cast<std::uint64_t>(std::round(static_cast<double>(call.repeats) * share));
    repeats.push_back(std::max<std::uint64_t>(sampled, call.async ? 0 : 1));
    takes_part.push_back(is_in(call.partition, rank));
  }

  // The sampled calls of a name are spread evenly over all of them, and include the last.
  std::vector<std::uint64_t> passed(step.calls.size());
  std::vector<std::uint64_t> taken(step.calls.size());
  double compute_us = 0;
  for (const auto& [call, repeat, compute] : step.turns) {
    if (!takes_part[call]) continue;
    passed[call] += repeat;
    const double progress = static_cast<double>(passed[call]) / static_cast<double>(step.calls[call].repeats);
    const auto due = static_cast<std::uint64_t>(progress * static_cast<double>(repeats[call]) + 1e-6);
    const std::uint64_t now = due - std::exchange(taken[call], due);
    compute_us += share * static_cast<double>(repeat) * compute;
    if (now > 0) turns.push_back({call, now, std::exchange(compute_us, 0) / static_cast<double>(now)});
  }
  final_compute_us = compute_us + share * step.final_compute_us;
}

}  // namespace fabmark::bench
