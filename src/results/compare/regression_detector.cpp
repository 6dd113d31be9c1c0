#include "results/compare/regression_detector.hpp"

#include <algorithm>
#include <cmath>

#include "results/compare/sequential_test.hpp"

namespace fabmark::results {
namespace {

// With few launches, even the smallest possible p-value is above the family's significance level. They are
// still tested if that p-value is below these limits, and it then counts as significant.
constexpr double loosest_paired = 0.02;
constexpr double loosest_unpaired = 0.0499;

constexpr double rounding = 1e-9;

/// NEW less BASE, for each pair that has both.
std::vector<double> differences_in_pairs(const LaunchValues& base, const LaunchValues& candidate) {
  std::vector<double> differences;
  for (const LaunchValue& before : base) {
    if (!before.launch.starts_with(ResultSet::pair_prefix)) continue;
    const auto after = std::ranges::lower_bound(candidate, before.launch, {}, &LaunchValue::launch);
    if (after != candidate.end() && after->launch == before.launch)
      differences.push_back(after->value - before.value);
  }
  return differences;
}

}  // namespace

TestOutcome RegressionDetector::operator()(const LaunchValues& base, const LaunchValues& candidate) {
  const std::vector<double> before = values_of(base);
  const std::vector<double> after = values_of(candidate);
  const std::vector<double> differences = differences_in_pairs(base, candidate);
  const std::size_t n = before.size();
  const std::size_t m = after.size();
  const bool in_pairs = differences.size() == n && n == m;
  const bool once = rules_.look == Look::only;
  const TestKind rank_test = rank_test_for(n, m, in_pairs);
  const TestKind kind = once ? rank_test : (in_pairs ? TestKind::paired : TestKind::unpaired);

  LocationShift shift = kind == TestKind::paired
                            ? paired_shift(before, after)
                            : shift_between(before, after, rank_sum_.trimmed_from_interval(n, m));
  if (kind == TestKind::medians) shift.estimate = median_of(after) - median_of(before);
  TestOutcome outcome{
      .kind = kind,
      .ratio = std::exp(shift.estimate),
      .low = std::exp(shift.low),
      .high = std::exp(shift.high),
      .has_interval = once ? kind != TestKind::medians : std::min(n, m) >= fewest_pairs_for_interval};
  if (kind == TestKind::medians) {
    outcome.verdict = verdict_on(outcome, true);
    return outcome;
  }

  const auto p_of = [&](const Significance& p) { return corrected(shift.estimate > 0 ? p.above : p.below); };
  double rank_p = 1;
  if (rules_.look != Look::interim)
    rank_p = p_of(rank_test == TestKind::paired ? paired_rank_test(before, after) : rank_sum_(before, after));
  const bool sequential = !once || kind == TestKind::paired;
  outcome.p = std::min({rank_p, sequential ? p_of(sequential_test(differences)) : 1, 1.0});

  // Where there are two tests, each gets half of the false alarms.
  const double level = rules_.false_alarms / (sequential ? 2 : 1);
  const bool most_extreme = once && rank_p <= smallest_p(kind, n, m) * (1 + rounding);
  outcome.verdict = verdict_on(outcome, most_extreme || *outcome.p <= level * (1 + rounding));
  if (outcome.verdict == Verdict::unclear) outcome.more_launches = more_launches(shift, std::min(n, m), kind);
  return outcome;
}

TestKind RegressionDetector::rank_test_for(std::size_t n, std::size_t m, bool in_pairs) {
  const double loosest = rules_.look == Look::only ? loosest_paired : rules_.false_alarms / 2;
  if (in_pairs && smallest_p(TestKind::paired, n, m) <= loosest) return TestKind::paired;
  return smallest_p(TestKind::unpaired, n, m) <= loosest_unpaired ? TestKind::unpaired : TestKind::medians;
}

double RegressionDetector::smallest_p(TestKind kind, std::size_t n, std::size_t m) {
  return corrected(kind == TestKind::paired ? std::pow(0.5, n) : rank_sum_.tail(n, m, 0));
}

Verdict RegressionDetector::verdict_on(const TestOutcome& outcome, bool significant) const {
  const double limit = (1 + rules_.threshold) * (1 + rounding);
  if (significant && outcome.ratio > limit) return Verdict::slower;
  if (significant && outcome.ratio < 1 / limit) return Verdict::faster;
  const bool ruled_out = outcome.has_interval && outcome.high <= limit;
  return ruled_out || outcome.kind == TestKind::medians ? Verdict::same : Verdict::unclear;
}

/// The interval narrows with the square root of the launches. Those to come are expected to show the same
/// slowdown if the interval excludes 1, and otherwise none.
std::size_t RegressionDetector::more_launches(const LocationShift& shift, std::size_t launches,
                                              TestKind kind) {
  // The sequential test needs about as many pairs as a single look at a level that is this much lower.
  const double level = rules_.false_alarms / (rules_.look == Look::only ? 1 : 10);
  const double limit = std::log1p(rules_.threshold);
  const std::size_t first = fewest_pairs_for_interval - std::min(launches, fewest_pairs_for_interval - 1);
  for (std::size_t more = first; more < most_further_launches; more += 1 + more / 10) {
    const std::size_t all = launches + more;
    const double share = static_cast<double>(launches) / static_cast<double>(all);
    const double expected = shift.low > 0 ? shift.estimate : shift.estimate * share;
    const double margin = (shift.high - shift.low) / 2 * std::sqrt(share);
    if (expected + (shift.high - shift.estimate) * std::sqrt(share) <= limit) return more;
    const double p = std::max(corrected(normal_below(-interval_z * expected / (margin + rounding))),
                              smallest_p(kind, all, all));
    if (expected > limit && p <= level) return more;
  }
  return most_further_launches;
}

std::size_t RegressionDetector::launches_needed() {
  std::size_t launches = 1;
  while (smallest_p(TestKind::unpaired, launches, launches) > loosest_unpaired) ++launches;
  return launches;
}

}  // namespace fabmark::results
