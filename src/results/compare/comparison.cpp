#include "results/compare/comparison.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <future>
#include <iterator>
#include <tuple>

#include "results/compare/curves.hpp"
#include "results/compare/log_costs.hpp"
#include "results/compare/matching.hpp"
#include "results/compare/mean_shift.hpp"

namespace fabmark::results {
namespace {

/// A row with the values that its test needs.
struct RowWithCosts : RowVerdict {
  LogCosts costs;
  std::optional<LogCosts> losses;
};

std::string why_unmeasured(const Measurement& measurement, const Metric& metric, std::string_view side) {
  if (measurement.facts.status == Status::skipped) return fmt::format("{} {}", side, measurement.note);
  return fmt::format("no {} in {}", metric.name, side);
}

/// Gives a row that cannot be tested its verdict. All others get "same" until they are tested.
RowWithCosts prepare_row(const Match& match, const CompareOptions& options) {
  const Measurement absent;
  const Measurement& base = match.base != nullptr ? match.base->second : absent;
  const Measurement& candidate = match.candidate != nullptr ? match.candidate->second : absent;
  RowVerdict row{.key = match.either().first, .note = match.note};
  const Metric& metric =
      options.metric != nullptr ? *options.metric : default_metric(row.key, base, candidate);
  LogCosts costs{log_costs(base, metric), log_costs(candidate, metric)};
  row.metric = &metric;
  row.base = {costs.base.size(), base.median(metric), base.facts.caveats};
  row.candidate = {costs.candidate.size(), candidate.median(metric), candidate.facts.caveats};

  if (candidate.wrong) {
    row.verdict = Verdict::wrong;
    add_note(row.note, "wrong data in NEW");
  } else if (costs.candidate.empty()) {
    const bool vanished = match.candidate == nullptr;
    row.verdict = costs.base.empty() ? Verdict::skipped : Verdict::missing;
    if (!vanished || match.note.empty())
      add_note(row.note, vanished ? "not in NEW" : why_unmeasured(candidate, metric, "NEW"));
  } else if (costs.base.empty()) {
    row.verdict = match.base == nullptr ? Verdict::added : Verdict::skipped;
    add_note(row.note, match.base == nullptr ? "not in BASE" : why_unmeasured(base, metric, "BASE"));
  } else if (base.wrong) {
    row.verdict = Verdict::unclear;
    add_note(row.note, "wrong data in BASE");
  }
  return {std::move(row), std::move(costs), log_losses(base, candidate)};
}

/// A row that some launches of NEW lack, though they have the sizes around it, must not pass as "same".
void mark_incomplete_rows(const std::vector<RowWithCosts*>& rows) {
  std::size_t base = 0;
  std::size_t candidate = 0;
  for (const RowWithCosts* row : rows) {
    base = std::max(base, row->base.launches);
    candidate = std::max(candidate, row->candidate.launches);
  }
  for (RowWithCosts* row : rows) {
    if (row->candidate.launches * base >= row->base.launches * candidate) continue;
    add_note(row->note, fmt::format("missing from {} of NEW's {} launches",
                                    candidate - row->candidate.launches, candidate));
    row->verdict = std::min(row->verdict, Verdict::unclear);
  }
}

std::optional<RowWithCosts> row_for_all_sizes(const RowKey& key, const std::vector<RowWithCosts*>& rows) {
  if (rows.size() < 2) return std::nullopt;
  std::vector<const LogCosts*> costs(rows.size());
  std::transform(rows.begin(), rows.end(), costs.begin(),
                 [](const RowWithCosts* row) { return &row->costs; });
  LogCosts together = median_over_rows(costs);
  if (together.base.empty() || together.candidate.empty()) return std::nullopt;
  return RowWithCosts{{.key = key,
                       .all_sizes = true,
                       .metric = rows.front()->metric,
                       .base = {together.base.size()},
                       .candidate = {together.candidate.size()}},
                      std::move(together)};
}

void test_row(RowWithCosts& row, RegressionDetector& detector) {
  row.outcome = detector(row.costs.base, row.costs.candidate);
  row.verdict = row.outcome->verdict;
  row.more_launches = row.outcome->more_launches;
  row.needs_second_launch = row.outcome->needs_second_launch;
}

/// The times of a row are those of the datagrams that arrived, so they do not show loss.
void test_loss(RowWithCosts& row, RegressionDetector& detector) {
  TestOutcome outcome = detector(row.losses->base, row.losses->candidate);
  if (outcome.kind == TestKind::student) {
    // A launch that lost nothing lies arbitrarily far below the others on a log scale, which only ranks can
    // bear.
    LogCosts softened = *row.losses;
    for (LaunchValues* side : {&softened.base, &softened.candidate}) {
      for (LaunchValue& launch : *side) launch.value = std::log(std::exp(launch.value) + 0.01);
    }
    outcome = detector(softened.base, softened.candidate);
  }
  row.needs_second_launch |= outcome.needs_second_launch;
  const auto mean_percent = [](const LaunchValues& logarithms) {
    double sum = 0;
    for (const LaunchValue& launch : logarithms) sum += std::exp(launch.value);
    return std::round(sum / static_cast<double>(logarithms.size()) * 1e11) / 1e9;
  };
  const double before = mean_percent(row.losses->base);
  const double after = mean_percent(row.losses->candidate);
  add_note(row.note, fmt::format("datagrams lost: {:.3g}% in BASE, {:.3g}% in NEW", before, after));
  if (outcome.verdict == Verdict::slower) {
    row.verdict = Verdict::lossy;
    row.more_launches.reset();
  } else if (after > before && (outcome.verdict == Verdict::unclear || before == 0)) {
    row.verdict = std::min(row.verdict, Verdict::unclear);
    if (row.verdict == Verdict::unclear)
      row.more_launches = std::max(row.more_launches, outcome.more_launches);
  }
}

/// Whether a row pools launches of another tool whose logs do not name their benchmark. fabmark-ab runs one
/// command for a side, so its launches are of one benchmark.
bool pools_unnamed_logs(const ResultSet::Entry& entry) {
  const auto& [key, measurement] = entry;
  const std::string& name = key[KeyColumn::benchmark];
  const bool unnamed = name == "OSU" || name == "IMB" || name == "perftest" ||
                       (name == "nccl-tests" && key[KeyColumn::algorithm].empty()) ||
                       (name == "ucx_perftest" && key[KeyColumn::variant].empty());
  const std::string_view first = measurement.samples.front().launch;
  return unnamed && first != measurement.samples.back().launch && !first.starts_with(ResultSet::pair_prefix);
}

/// The variance between the launches of one side, as the mean over all rows that have several.
std::optional<double> pooled_variance(const std::vector<RowWithCosts*>& rows) {
  double squares = 0;
  double freedom = 0;
  for (const RowWithCosts* row : rows) {
    if (row->base.launches + row->candidate.launches == 2) continue;
    const MeanShift shift = MeanShift::between(values_of(row->costs.base), values_of(row->costs.candidate));
    squares += shift.variance * static_cast<double>(shift.freedom);
    freedom += static_cast<double>(shift.freedom);
  }
  return freedom > 0 ? std::optional(squares / freedom) : std::nullopt;
}

/// Gives each row its verdict, and returns a further row for all sizes of each benchmark.
std::vector<RowWithCosts> test_rows(const std::vector<RowWithCosts*>& rows, const CompareOptions& options,
                                    Comparison& comparison) {
  std::vector<const RowKey*> keys(rows.size());
  std::transform(rows.begin(), rows.end(), keys.begin(), [](const RowWithCosts* row) { return &row->key; });
  const std::vector<Curve> curves = curves_through(keys);
  const auto with_loss = static_cast<std::size_t>(std::count_if(
      rows.begin(), rows.end(), [](const RowWithCosts* row) { return row->losses.has_value(); }));
  // The rank tests of the rows, of all sizes together and of datagram loss get equal shares of the false
  // alarms.
  const double share =
      comparison_false_alarms / (1 + (curves.size() < rows.size() ? 1 : 0) + (with_loss > 0 ? 1 : 0));
  const auto detector_for = [&](std::size_t tests, std::optional<double> variance = {}) {
    return RegressionDetector(
        {options.threshold, share, tests, options.look, options.threshold_is_noise, variance});
  };

  RegressionDetector row_detector = detector_for(rows.size(), pooled_variance(rows));
  comparison.launches_needed = row_detector.launches_needed();
  RegressionDetector loss_detector = detector_for(with_loss);
  for (RowWithCosts* row : rows) {
    test_row(*row, row_detector);
    if (row->verdict == Verdict::same && row->outcome->ratio * (1 + comparison.threshold) < 1 - 1e-6)
      add_note(row->note, "may be faster");
    if (row->losses) test_loss(*row, loss_detector);
    if (!is_rank_test(row->outcome->kind)) ++comparison.untested;
  }

  std::vector<RowWithCosts> combined;
  for (const Curve& curve : curves) {
    std::vector<RowWithCosts*> members;
    members.reserve(curve.members.size());
    for (const std::size_t i : curve.members) members.push_back(rows[i]);
    mark_incomplete_rows(members);
    if (auto row = row_for_all_sizes(curve.key, members)) combined.push_back(std::move(*row));
  }
  RegressionDetector combined_detector = detector_for(combined.size());
  for (RowWithCosts& row : combined) test_row(row, combined_detector);
  // Without a rank test, such a row is only worth showing if it has found a slowdown.
  std::erase_if(combined, [](const RowWithCosts& row) {
    const bool found =
        row.verdict == Verdict::slower && row.outcome->p.value_or(1) <= comparison_false_alarms;
    return !is_rank_test(row.outcome->kind) && !found;
  });
  return combined;
}

std::string first_row_of(const std::vector<Match>& matches, const ResultSet::Entry* Match::*side) {
  for (const Match& match : matches) {
    if (match.*side != nullptr) return fmt::format("'{}'", describe((match.*side)->first));
  }
  return "only --interval rows, without their summary";
}

std::vector<Difference> differences_of(const ResultSet& base, const ResultSet& candidate) {
  ResultSet::Environment in_base = base.environment();
  ResultSet::Environment in_candidate = candidate.environment();
  std::vector<Difference> differences;
  for (const std::string_view column : environment_columns) {
    if (column == "command" || column == "started_at") continue;
    const std::string before = base.values_in(column);
    const std::string after = candidate.values_in(column);
    // Other tools do not name their machine, but a label or a variable that one side lacks is a difference.
    const bool unknown = (before.empty() || after.empty()) && column != "label" && column != "environment";
    if (unknown || in_base[column] == in_candidate[column]) continue;
    differences.push_back({column, before.empty() ? "none" : before, after.empty() ? "none" : after});
  }
  return differences;
}

bool is_worse(const RowVerdict& a, const RowVerdict& b) {
  const auto order = [](const RowVerdict& row) {
    const double ratio = row.outcome ? row.outcome->ratio : 1;
    return std::tuple(row.verdict, !row.all_sizes, row.verdict == Verdict::faster ? ratio : -ratio);
  };
  return order(a) < order(b);
}

}  // namespace

std::size_t Comparison::rows(Verdict verdict) const {
  const auto counts = [&](const RowVerdict& row) { return row.verdict == verdict && !row.all_sizes; };
  return static_cast<std::size_t>(std::count_if(verdicts.begin(), verdicts.end(), counts));
}

Conclusion Comparison::conclusion() const {
  if (failed()) return Conclusion::failed;
  if (std::ranges::any_of(verdicts, &RowVerdict::needs_second_launch)) return Conclusion::inconclusive;
  return inconclusive() ? Conclusion::passed_with_doubt : Conclusion::passed;
}

Comparison compare(const ResultSet& base, const ResultSet& candidate, const CompareOptions& options) {
  Comparison comparison{.base_name = base.name(),
                        .candidate_name = candidate.name(),
                        .base_libraries = base.values_in("libraries"),
                        .candidate_libraries = candidate.values_in("libraries"),
                        .threshold = options.threshold,
                        .differences = differences_of(base, candidate)};
  for (const ResultSet* side : {&base, &candidate}) {
    comparison.pools_unnamed_logs |=
        std::any_of(side->measurements().begin(), side->measurements().end(), pools_unnamed_logs);
  }
  const std::vector<Match> matches = match_rows(base, candidate, options.ignored);
  if (std::none_of(matches.begin(), matches.end(), std::mem_fn(&Match::has_both))) {
    const bool explained = !matches.empty() && !matches.front().note.empty();
    fail<UsageError>("the two sides have no row in common: {} has {}, and {} has {}{}", base.name(),
                     first_row_of(matches, &Match::base), candidate.name(),
                     first_row_of(matches, &Match::candidate),
                     explained ? "; " + matches.front().note
                               : ". --ignore COLUMNS matches rows that differ in those columns");
  }

  std::vector<RowWithCosts> rows;
  rows.reserve(matches.size());
  std::vector<RowWithCosts*> measured;
  for (const Match& match : matches) {
    RowWithCosts& row = rows.emplace_back(prepare_row(match, options));
    if (row.verdict == Verdict::same) measured.push_back(&row);
  }
  for (RowWithCosts& row : test_rows(measured, options, comparison)) rows.push_back(std::move(row));
  comparison.verdicts.assign(std::move_iterator(rows.begin()), std::move_iterator(rows.end()));
  std::stable_sort(comparison.verdicts.begin(), comparison.verdicts.end(), is_worse);
  if (comparison.verdicts.front().verdict >= Verdict::skipped && measured.empty()) {
    const RowVerdict& first = comparison.verdicts.front();
    fail<UsageError>("no row has figures on both sides ({}: {})", describe(first.key), first.note);
  }
  return comparison;
}

Comparison compare_files(const std::filesystem::path& base, const std::filesystem::path& candidate,
                         const CompareOptions& options) {
  auto loading = std::async(std::launch::async, [&] { return ResultSet::load(candidate); });
  const ResultSet before = ResultSet::load(base);
  return compare(before, loading.get(), options);
}

}  // namespace fabmark::results
