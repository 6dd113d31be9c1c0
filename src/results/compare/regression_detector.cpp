#include "results/compare/regression_detector.hpp"

#include <algorithm>
#include <cmath>

#include "results/compare/shift.hpp"

namespace fabmark::results {
namespace {

// A few launches cannot reach the family's allowance however they fall. They are still tested if their
// clearest outcome, every launch on the same side, is rarer than this by chance; that outcome then counts.
constexpr double loosest_paired = 0.02;
constexpr double loosest_unpaired = 0.0499;

constexpr double rounding = 1e-9;

bool ran_in_pairs(const Readings& base, const Readings& candidate) {
  return std::equal(base.begin(), base.end(), candidate.begin(), candidate.end(), [](Reading a, Reading b) {
    return a.launch == b.launch && a.launch.starts_with(ResultSet::pair_prefix);
  });
}

double clearest_paired(std::size_t pairs) { return std::pow(0.5, static_cast<double>(pairs)); }

}  // namespace

Judgement Judge::operator()(const Readings& base, const Readings& candidate) {
  const std::vector<double> before = values_of(base);
  const std::vector<double> after = values_of(candidate);
  Method method = Method::paired;
  double clearest = corrected(clearest_paired(before.size()));
  if (!ran_in_pairs(base, candidate) || clearest > loosest_paired) {
    clearest = corrected(rank_sum_.tail(before.size(), after.size(), 0));
    method = clearest > loosest_unpaired ? Method::medians : Method::unpaired;
  }

  Shift shift =
      method == Method::paired
          ? paired_shift(before, after, trimmed_from_paired_interval(before.size()))
          : shift_between(before, after, rank_sum_.trimmed_from_interval(before.size(), after.size()));
  if (method == Method::medians) shift.estimate = median_of(after) - median_of(before);
  Judgement judgement{.method = method,
                      .ratio = std::exp(shift.estimate),
                      .low = std::exp(shift.low),
                      .high = std::exp(shift.high)};
  if (method != Method::medians) {
    const Significance p =
        method == Method::paired ? paired_rank_test(before, after) : rank_sum_(before, after);
    judgement.p = std::min(corrected(shift.estimate > 0 ? p.above : p.below), 1.0);
  }
  const double level = std::max(rules_.false_alarms, clearest) * (1 + rounding);
  judgement.verdict = verdict_on(judgement, !judgement.p || *judgement.p <= level);
  return judgement;
}

Verdict Judge::verdict_on(const Judgement& judgement, bool significant) const {
  const double limit = (1 + rules_.threshold) * (1 + rounding);
  if (judgement.ratio > limit) return significant ? Verdict::slower : Verdict::unclear;
  if (judgement.ratio < 1 / limit) return significant ? Verdict::faster : Verdict::unclear;
  return judgement.method == Method::medians || judgement.high <= limit ? Verdict::same : Verdict::unclear;
}

std::size_t Judge::launches_needed() {
  std::size_t launches = 1;
  while (corrected(rank_sum_.tail(launches, launches, 0)) > loosest_unpaired) ++launches;
  return launches;
}

std::size_t Judge::pairs_needed() const {
  std::size_t pairs = 1;
  while (corrected(clearest_paired(pairs)) > rules_.false_alarms) ++pairs;
  return pairs;
}

}  // namespace fabmark::results
