#include "results/compare/regression_detector.hpp"

#include <algorithm>
#include <cmath>

namespace fabmark::results {
namespace {

// With few launches, even the smallest possible p-value is above the family's significance level. They are
// still tested if that p-value is below these limits, and it then counts as significant.
constexpr double loosest_paired = 0.02;
constexpr double loosest_unpaired = 0.0499;

constexpr double rounding = 1e-9;

bool ran_in_pairs(const LaunchValues& base, const LaunchValues& candidate) {
  return std::equal(base.begin(), base.end(), candidate.begin(), candidate.end(),
                    [](LaunchValue a, LaunchValue b) {
                      return a.launch == b.launch && a.launch.starts_with(ResultSet::pair_prefix);
                    });
}

double smallest_paired_p(std::size_t pairs) { return std::pow(0.5, static_cast<double>(pairs)); }

}  // namespace

TestOutcome RegressionDetector::operator()(const LaunchValues& base, const LaunchValues& candidate) {
  const std::vector<double> before = values_of(base);
  const std::vector<double> after = values_of(candidate);
  TestKind kind = TestKind::paired;
  double smallest_p = corrected(smallest_paired_p(before.size()));
  if (!ran_in_pairs(base, candidate) || smallest_p > loosest_paired) {
    smallest_p = corrected(rank_sum_.tail(before.size(), after.size(), 0));
    kind = smallest_p > loosest_unpaired ? TestKind::medians : TestKind::unpaired;
  }

  LocationShift shift =
      kind == TestKind::paired
          ? paired_shift(before, after, trimmed_from_paired_interval(before.size()))
          : shift_between(before, after, rank_sum_.trimmed_from_interval(before.size(), after.size()));
  if (kind == TestKind::medians) shift.estimate = median_of(after) - median_of(before);
  TestOutcome outcome{.kind = kind,
                      .ratio = std::exp(shift.estimate),
                      .low = std::exp(shift.low),
                      .high = std::exp(shift.high)};
  if (kind != TestKind::medians) {
    const Significance p =
        kind == TestKind::paired ? paired_rank_test(before, after) : rank_sum_(before, after);
    outcome.p = std::min(corrected(shift.estimate > 0 ? p.above : p.below), 1.0);
  }
  const double level = std::max(rules_.false_alarms, smallest_p) * (1 + rounding);
  outcome.verdict = verdict_on(outcome, !outcome.p || *outcome.p <= level);
  return outcome;
}

Verdict RegressionDetector::verdict_on(const TestOutcome& outcome, bool significant) const {
  const double limit = (1 + rules_.threshold) * (1 + rounding);
  if (outcome.ratio > limit) return significant ? Verdict::slower : Verdict::unclear;
  if (outcome.ratio < 1 / limit) return significant ? Verdict::faster : Verdict::unclear;
  return outcome.kind == TestKind::medians || outcome.high <= limit ? Verdict::same : Verdict::unclear;
}

std::size_t RegressionDetector::launches_needed() {
  std::size_t launches = 1;
  while (corrected(rank_sum_.tail(launches, launches, 0)) > loosest_unpaired) ++launches;
  return launches;
}

std::size_t RegressionDetector::pairs_needed() const {
  std::size_t pairs = 1;
  while (corrected(smallest_paired_p(pairs)) > rules_.false_alarms) ++pairs;
  return pairs;
}

}  // namespace fabmark::results
