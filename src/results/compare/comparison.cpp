#include "results/compare/comparison.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "results/compare/curves.hpp"
#include "results/compare/matching.hpp"
#include "results/compare/log_costs.hpp"

namespace fabmark::results {
namespace {

/// The chance that a comparison of equals fails. The rows share one half, and the whole benchmarks the other.
constexpr double false_alarms = 0.01;

/// A finding on its way to a verdict.
struct Case {
  Finding finding;
  Costs costs;
};

std::string why_unmeasured(const Point& point, const Metric& metric, std::string_view side) {
  if (point.note.starts_with("skipped")) return fmt::format("{} {}", side, point.note);
  return fmt::format("no {} in {}", metric.name, side);
}

/// Settles the verdict on a row that lacks figures on either side.
Case open_case(const Match& match, const CompareOptions& options) {
  const Point absent;
  const Point& base = match.base != nullptr ? match.base->second : absent;
  const Point& candidate = match.candidate != nullptr ? match.candidate->second : absent;
  Finding finding{.key = (match.candidate != nullptr ? match.candidate : match.base)->first,
                  .note = match.note};
  const Metric& metric =
      options.metric != nullptr ? *options.metric : natural_metric(finding.key, base, candidate);
  Costs costs{log_costs(base, metric), log_costs(candidate, metric)};
  finding.metric = &metric;
  finding.base = {costs.base.size(), base.median(metric)};
  finding.candidate = {costs.candidate.size(), candidate.median(metric)};

  if (candidate.wrong) {
    finding.verdict = Verdict::wrong;
    add_note(finding.note, "wrong data in NEW");
  } else if (costs.candidate.empty()) {
    const bool vanished = match.candidate == nullptr;
    finding.verdict = costs.base.empty() ? Verdict::skipped : Verdict::missing;
    if (!vanished || match.note.empty())
      add_note(finding.note, vanished ? "not in NEW" : why_unmeasured(candidate, metric, "NEW"));
  } else if (costs.base.empty()) {
    finding.verdict = match.base == nullptr ? Verdict::added : Verdict::skipped;
    add_note(finding.note, match.base == nullptr ? "not in BASE" : why_unmeasured(base, metric, "BASE"));
  } else if (base.wrong) {
    finding.verdict = Verdict::unclear;
    add_note(finding.note, "wrong data in BASE");
  }
  return {std::move(finding), std::move(costs)};
}

/// A row that some launches of NEW lack, though they have the sizes around it, must not pass as "same".
void doubt_patchy_rows(const std::vector<Case*>& rows) {
  std::size_t base = 0;
  std::size_t candidate = 0;
  for (const Case* row : rows) {
    base = std::max(base, row->finding.base.launches);
    candidate = std::max(candidate, row->finding.candidate.launches);
  }
  for (Case* row : rows) {
    Finding& finding = row->finding;
    if (finding.candidate.launches * base >= finding.base.launches * candidate) continue;
    add_note(finding.note, fmt::format("missing from {} of NEW's {} launches",
                                       candidate - finding.candidate.launches, candidate));
    finding.verdict = std::min(finding.verdict, Verdict::unclear);
  }
}

std::optional<Case> case_for_all_sizes(const PointKey& key, const std::vector<Case*>& rows) {
  if (rows.size() < 2) return std::nullopt;
  std::vector<const Costs*> costs(rows.size());
  std::transform(rows.begin(), rows.end(), costs.begin(), [](const Case* row) { return &row->costs; });
  Costs together = typical_costs(costs);
  if (together.base.empty() || together.candidate.empty()) return std::nullopt;
  return Case{{.key = key,
               .all_sizes = true,
               .metric = rows.front()->finding.metric,
               .base = {together.base.size()},
               .candidate = {together.candidate.size()}},
              std::move(together)};
}

void decide(Case& open, Judge& judge) {
  open.finding.judgement = judge(open.costs.base, open.costs.candidate);
  open.finding.verdict = open.finding.judgement->verdict;
}

/// Gives each row its verdict, and returns those for whole benchmarks.
std::vector<Case> decide_all(const std::vector<Case*>& rows, Comparison& comparison) {
  std::vector<const PointKey*> keys(rows.size());
  std::transform(rows.begin(), rows.end(), keys.begin(), [](const Case* row) { return &row->finding.key; });
  const std::vector<Curve> curves = curves_through(keys);
  const double share = curves.size() == rows.size() ? false_alarms : false_alarms / 2;

  Judge row_judge({comparison.threshold, share, rows.size()});
  comparison.launches_needed = row_judge.launches_needed();
  for (Case* row : rows) {
    decide(*row, row_judge);
    if (row->finding.judgement->method == Method::medians) ++comparison.untested;
  }

  std::vector<Case> wholes;
  for (const Curve& curve : curves) {
    std::vector<Case*> members;
    for (const std::size_t i : curve.members) members.push_back(rows[i]);
    doubt_patchy_rows(members);
    if (auto whole = case_for_all_sizes(curve.key, members)) wholes.push_back(std::move(*whole));
  }
  Judge whole_judge({comparison.threshold, share, wholes.size()});
  for (Case& whole : wholes) decide(whole, whole_judge);
  std::erase_if(wholes, [](const Case& whole) { return whole.finding.judgement->method == Method::medians; });
  return wholes;
}

std::string first_row_of(const std::vector<Match>& matches, const ResultSet::Entry* Match::*side) {
  for (const Match& match : matches) {
    if (match.*side != nullptr) return fmt::format("'{}'", describe((match.*side)->first));
  }
  return "only --interval rows, without their summary";
}

void require_common_ground(const std::vector<Match>& matches, const Comparison& comparison) {
  const auto has_both = [](const Match& match) {
    return match.base != nullptr && match.candidate != nullptr;
  };
  if (std::any_of(matches.begin(), matches.end(), has_both)) return;
  fail<UsageError>(
      "the two sides have no row in common: {} has {}, and {} has {}. --ignore compares across a column",
      comparison.base_name, first_row_of(matches, &Match::base), comparison.candidate_name,
      first_row_of(matches, &Match::candidate));
}

std::string listed(const std::set<std::string>& values) {
  constexpr std::size_t most = 4;
  if (values.size() <= most) return values.empty() ? "none" : joined(values, " | ");
  const Words first(values.begin(), std::next(values.begin(), most));
  return fmt::format("{} and {} more", joined(first, " | "), values.size() - most);
}

std::vector<Difference> differences_of(ResultSet::Environment base, ResultSet::Environment candidate) {
  std::vector<Difference> differences;
  for (const std::string_view column : {"label", "hosts", "cpu", "binding", "fabmark_version",
                                        "libfabric_version", "mpi_version", "environment"}) {
    // Other tools do not name their machine, but a label or a variable that one side lacks is a difference.
    const bool unknown =
        (base[column].empty() || candidate[column].empty()) && column != "label" && column != "environment";
    if (unknown || base[column] == candidate[column]) continue;
    differences.push_back({column, listed(base[column]), listed(candidate[column])});
  }
  return differences;
}

std::vector<Finding> worst_first(std::vector<Case> cases) {
  const auto place = [](const Case* one) {
    const Finding& finding = one->finding;
    const double ratio = finding.judgement ? finding.judgement->ratio : 1;
    return std::tuple(finding.verdict, !finding.all_sizes,
                      finding.verdict == Verdict::faster ? ratio : -ratio);
  };
  std::vector<Case*> order(cases.size());
  std::transform(cases.begin(), cases.end(), order.begin(), [](Case& one) { return &one; });
  std::stable_sort(order.begin(), order.end(),
                   [&](const Case* a, const Case* b) { return place(a) < place(b); });
  std::vector<Finding> findings;
  findings.reserve(cases.size());
  for (Case* one : order) findings.push_back(std::move(one->finding));
  return findings;
}

}  // namespace

std::size_t Comparison::rows(Verdict verdict) const {
  const auto counts = [&](const Finding& finding) {
    return finding.verdict == verdict && !finding.all_sizes;
  };
  return static_cast<std::size_t>(std::count_if(findings.begin(), findings.end(), counts));
}

Comparison compare(const ResultSet& base, const ResultSet& candidate, const CompareOptions& options) {
  Comparison comparison{.base_name = base.name(),
                        .candidate_name = candidate.name(),
                        .threshold = options.threshold,
                        .differences = differences_of(base.environment(), candidate.environment())};
  const std::vector<Match> matches = match_points(base, candidate, options.ignored);
  require_common_ground(matches, comparison);

  std::vector<Case> cases;
  cases.reserve(matches.size());
  std::vector<Case*> measured;
  for (const Match& match : matches) {
    Case& opened = cases.emplace_back(open_case(match, options));
    if (opened.finding.verdict == Verdict::same) measured.push_back(&opened);
  }
  for (Case& whole : decide_all(measured, comparison)) cases.push_back(std::move(whole));
  comparison.findings = worst_first(std::move(cases));
  if (comparison.findings.front().verdict >= Verdict::skipped && measured.empty()) {
    const Finding& first = comparison.findings.front();
    fail<UsageError>("no row has figures on both sides ({}: {})", describe(first.key), first.note);
  }
  return comparison;
}

std::size_t pairs_needed_for(std::size_t rows) {
  return Judge({.false_alarms = false_alarms / 2, .tests = rows}).pairs_needed();
}

}  // namespace fabmark::results
