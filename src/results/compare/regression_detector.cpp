#include "results/compare/regression_detector.hpp"

#include <algorithm>
#include <cmath>

#include "results/compare/mean_shift.hpp"
#include "results/compare/sequential_test.hpp"

namespace fabmark::results {
namespace {

// With few launches, even the smallest possible p-value of a rank test is above the family's significance
// level. The test is still used if that p-value is below these limits. Its most extreme outcome, with every
// launch of NEW on the same side, then counts if Student's test agrees.
constexpr double loosest_paired = 0.02;
constexpr double loosest_unpaired = 0.0499;

constexpr double rounding = 1e-9;

/// NEW minus BASE, for each pair that has both.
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

struct RegressionDetector::Samples {
  std::vector<double> before;
  std::vector<double> after;
  std::vector<double> differences;  ///< within the pairs, if there are any

  std::size_t fewest() const { return std::min(before.size(), after.size()); }
  bool in_pairs() const { return differences.size() == std::max(before.size(), after.size()); }
};

TestOutcome RegressionDetector::operator()(const LaunchValues& base, const LaunchValues& candidate) {
  const Samples samples{values_of(base), values_of(candidate), differences_in_pairs(base, candidate)};
  const TestKind test = rank_test_for(base.size(), candidate.size(), samples.in_pairs());
  TestOutcome outcome =
      is_rank_test(test) || rules_.look != Look::only ? by_ranks(samples, test) : by_means(samples);

  const bool lacks_launches = samples.fewest() == 1 && !is_rank_test(test) && rules_.look != Look::interim;
  if (lacks_launches && outcome.verdict != Verdict::slower && verdict_on(outcome, true) == Verdict::slower) {
    outcome.needs_second_launch = !rules_.threshold_is_noise;
    outcome.verdict = outcome.needs_second_launch ? Verdict::unclear : Verdict::slower;
    if (!outcome.needs_second_launch) outcome.more_launches.reset();
  }
  return outcome;
}

TestOutcome RegressionDetector::by_ranks(const Samples& samples, TestKind rank_test) {
  const auto& [before, after, differences] = samples;
  const std::size_t n = before.size();
  const std::size_t m = after.size();
  const bool once = rules_.look == Look::only;
  const TestKind kind = once ? rank_test : (samples.in_pairs() ? TestKind::paired : TestKind::unpaired);
  const bool paired = kind == TestKind::paired;
  const LocationShift shift = paired ? paired_shift(before, after)
                                     : shift_between(before, after, rank_sum_.trimmed_from_interval(n, m));
  TestOutcome outcome{.kind = kind,
                      .ratio = std::exp(shift.estimate),
                      .low = std::exp(shift.low),
                      .high = std::exp(shift.high),
                      .has_interval = once || samples.fewest() >= fewest_pairs_for_interval};

  const auto p_of = [&](const Significance& p) { return corrected(shift.estimate > 0 ? p.above : p.below); };
  double rank_p = 1;
  if (rules_.look != Look::interim)
    rank_p = p_of(rank_test == TestKind::paired ? paired_rank_test(before, after) : rank_sum_(before, after));
  const bool sequential = !once || paired;
  outcome.p = std::min({rank_p, sequential ? p_of(sequential_test(differences)) : 1, 1.0});

  // Where there are two tests, each gets half of the false alarms.
  bool significant = *outcome.p <= rules_.false_alarms / (sequential ? 2 : 1) * (1 + rounding);
  if (!significant && once && rank_p <= smallest_p(kind, n, m) * (1 + rounding)) {
    const MeanShift means = paired ? MeanShift::in_pairs(differences) : MeanShift::between(before, after);
    significant = std::min(rank_p, corrected(means.p())) <= comparison_false_alarms;
  }
  outcome.verdict = verdict_on(outcome, significant);
  if (outcome.verdict == Verdict::unclear)
    outcome.more_launches = more_launches(shift, samples.fewest(), kind);
  return outcome;
}

// A row's own few launches say little about its noise, and the other rows' noise says nothing about a row
// that is far noisier than they are, or about noise that all rows of a launch share. So a change must pass
// two tests:
//
// - against the row's own variance, without a correction for the number of rows. This holds the false alarms
//   from any one source of noise to the level, whether it lies in one row or in all;
// - with the correction, against the larger of its own and the pooled variance. The other rows count for only
//   three further degrees of freedom, however many they are, since they may differ or move together.
//
// A noisy neighbour must not hide a clear change, so the row's own variance alone will do at a tenth of the
// level, with the correction.
TestOutcome RegressionDetector::by_means(const Samples& samples) {
  if (samples.before.size() + samples.after.size() == 2) {
    const double ratio = std::exp(samples.after[0] - samples.before[0]);
    TestOutcome outcome{
        .kind = TestKind::medians, .ratio = ratio, .low = ratio, .high = ratio, .has_interval = false};
    outcome.verdict = verdict_on(outcome, rules_.threshold_is_noise);
    return outcome;
  }
  const MeanShift own = MeanShift::between(samples.before, samples.after);
  double p = std::min(10 * corrected(own.p()), 1.0);
  if (rules_.pooled_variance) {
    const MeanShift pooled{own.estimate, std::max(own.variance, *rules_.pooled_variance), own.freedom + 3,
                           own.weight};
    p = std::min(p, std::max(own.p(), corrected(pooled.p())));
  }
  const double margin = own.margin();
  TestOutcome outcome{.kind = TestKind::student,
                      .ratio = std::exp(own.estimate),
                      .low = std::exp(own.estimate - margin),
                      .high = std::exp(own.estimate + margin),
                      .p = p};
  outcome.verdict = verdict_on(outcome, p <= comparison_false_alarms);
  if (outcome.verdict == Verdict::unclear) {
    const double reach = interval_z * own.standard_error();
    outcome.more_launches = more_launches({own.estimate, own.estimate - reach, own.estimate + reach},
                                          samples.fewest(), TestKind::unpaired);
  }
  return outcome;
}

TestKind RegressionDetector::rank_test_for(std::size_t n, std::size_t m, bool in_pairs) {
  const double loosest = rules_.look == Look::only ? loosest_paired : rules_.false_alarms / 2;
  if (in_pairs && smallest_p(TestKind::paired, n, m) <= loosest) return TestKind::paired;
  return smallest_p(TestKind::unpaired, n, m) <= loosest_unpaired ? TestKind::unpaired : TestKind::student;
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

/// Tries ever more launches until the interval, which narrows with their square root, would decide the row.
/// The further launches are expected to show the same slowdown if the interval excludes 1, and otherwise
/// none.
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
