#include "results/trend/trend.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <optional>
#include <set>
#include <tuple>

#include "results/trend/change_detector.hpp"
#include "results/trend/differences.hpp"
#include "results/trend/far_nights.hpp"
#include "results/trend/grouping.hpp"
#include "results/trend/verdicts.hpp"

namespace fabmark::results {
namespace {

/// The nominal chance that any change is found in a history without one. The real one is below 1%, since
/// Bonferroni's correction overstates it. Single rows get one half, and the rows for all sizes the other.
constexpr double false_alarms_of_history = 0.025;

/// Models those of `rows` that changed, and notes the doubts about the others. `all_sizes` has the models of
/// the rows for all sizes, in the order of their curves.
std::vector<RowModel> model_changed_rows(std::span<const RowHistory> rows, double false_alarms,
                                         std::span<const RowModel> all_sizes, Trend& trend) {
  ChangeDetector detector(false_alarms / static_cast<double>(std::max<std::size_t>(rows.size(), 1)));
  const std::vector<std::optional<FarNights>> far_nights = find_far_nights(rows, trend.threshold);
  std::vector<std::set<std::size_t>> cuts;
  std::vector<Residuals> steady;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    cuts.push_back(detector.cuts(rows[i]));
    if (const auto& far = far_nights[i]; far && far->is_step)
      cuts[i].insert(rows[i].night(far->first).front().launch);
    if (cuts[i].empty() && rows[i].nights() >= fewest_nights)
      steady.push_back(LevelFitter(rows[i]).residuals({}));
  }
  const NoiseModel noise(steady);

  using enum RowDoubt::Kind;
  std::vector<RowModel> models;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const RowHistory& row = rows[i];
    const std::optional<FarNights>& far = far_nights[i];
    if (cuts[i].empty()) {
      if (far) trend.doubts.push_back({&row, far_night, std::exp(far->excess)});
      if (!row.all_sizes && !detector.has_enough_nights(row)) trend.doubts.push_back({&row, too_few_nights});
      continue;
    }
    RowModel& model = models.emplace_back(row, cuts[i], rows.size(), noise);
    const auto together = std::ranges::lower_bound(all_sizes, row.curve, {},
                                                   [](const RowModel& one) { return one.row().curve; });
    if (together != all_sizes.end() && together->row().curve == row.curve)
      model.follow(together->transitions());
    if (far && model.levels().back().cost < far->level + far->excess / 2)
      trend.doubts.push_back({&row, far_night, std::exp(far->excess)});
    if (const double ratio = std::exp(model.unproven_change()); ratio > 1 + trend.threshold)
      trend.doubts.push_back({&row, unproven_change, ratio});
  }
  return models;
}

std::vector<RowModel> model_changed_rows(Trend& trend) {
  const std::span rows = trend.history.rows;
  const std::span all_sizes = rows.subspan(trend.history.measured_rows);
  const double share = false_alarms_of_history / (all_sizes.empty() ? 1 : 2);
  std::vector<RowModel> models = model_changed_rows(all_sizes, share, {}, trend);
  std::ranges::move(model_changed_rows(rows.first(trend.history.measured_rows), share, models, trend),
                    std::back_inserter(models));
  return models;
}

/// Notes wrong data in the row's latest night, and whether the row has stopped: it has been absent for 1.5
/// times its longest pause so far.
void check_latest_night(const RowHistory& row, Trend& trend) {
  const std::vector<DatedLaunch>& launches = trend.history.launches;
  for (const RowHistory::Point& point : row.night(row.nights() - 1)) {
    if (launches[point.launch].wrong) trend.wrong_data = &launches[point.launch];
  }
  LaunchTime::duration longest_pause = std::chrono::days(1);
  for (std::size_t i = 1; i < row.points.size(); ++i)
    longest_pause = std::max(longest_pause,
                             launches[row.points[i].launch].time - launches[row.points[i - 1].launch].time);
  if (launches.back().time - launches[row.points.back().launch].time > 1.5 * longest_pause)
    trend.doubts.push_back({&row, RowDoubt::Kind::stopped});
}

bool is_accepted_by(const TransitionGroup& group, std::size_t launch) {
  return group.is_worse && launch >= group.range.first &&
         (launch <= group.range.last || !group.place.is_step());
}

/// The share of each group that is accepted. A run id or date accepts the steps at its launch. If there are
/// none, it accepts the drifts up to its launch, so that they fail again if they go on.
std::vector<double> accepted_shares(std::span<const TransitionGroup> groups, const TrendOptions& options,
                                    Trend& trend) {
  const std::vector<DatedLaunch>& launches = trend.history.launches;
  std::vector<double> shares(groups.size());
  const auto accept = [&](const std::string& name, bool steps) {
    bool used = false;
    for (std::size_t launch = 0; launch < launches.size(); ++launch) {
      if (launches[launch].run_id != name && date_text(launches[launch].time) != name) continue;
      for (std::size_t i = 0; i < groups.size(); ++i) {
        if (groups[i].place.is_step() != steps || !is_accepted_by(groups[i], launch)) continue;
        shares[i] = std::max(shares[i], steps ? 1 : groups[i].place.share_at(launch));
        used = true;
      }
    }
    return used;
  };
  for (const std::string& name : options.accepted) {
    if (!accept(name, true) && !accept(name, false)) trend.unused_accepts.push_back(name);
  }
  return shares;
}

/// What changed right at the change, and then what else changed in the range in which it may lie.
std::vector<Difference> changed_with(const Change& change, std::span<const DatedLaunch> launches) {
  std::vector<Difference> all;
  for (const Transition range : {change.place, change.range}) {
    for (const Change::Row& row : change.rows) {
      const RowHistory& history = *row.history;
      const std::size_t before = std::max<std::size_t>(history.position(range.first), 1) - 1;
      const std::size_t after = std::min(history.position(range.last), history.points.size() - 1);
      for (Difference& one : differences_at(history, before, after, launches)) {
        if (std::ranges::count(all, one.column, &Difference::column) == 0) all.push_back(std::move(one));
      }
    }
  }
  return all;
}

}  // namespace

std::size_t Trend::count(ChangeVerdict verdict) const {
  return static_cast<std::size_t>(std::ranges::count(changes, verdict, &Change::verdict));
}

Trend find_trend(const History& history, const TrendOptions& options) {
  Trend trend{history, options.threshold, {}, std::vector<FittedRow>(history.rows.size())};
  for (const RowHistory& row : std::span(history.rows).first(history.measured_rows))
    check_latest_night(row, trend);
  std::vector<RowModel> models = model_changed_rows(trend);
  const std::vector<TransitionGroup> groups = group_transitions(models, history.launches);
  const std::vector<double> shares = accepted_shares(groups, options, trend);

  std::vector<std::vector<std::size_t>> groups_of(models.size());
  for (std::size_t m = 0; m < models.size(); ++m) groups_of[m].resize(models[m].transitions().size());
  for (std::size_t g = 0; g < groups.size(); ++g) {
    for (const auto [model, index] : groups[g].members) groups_of[model][index] = g;
    trend.changes.push_back({groups[g].place, groups[g].range, groups[g].may_be_drift});
  }

  for (std::size_t m = 0; m < models.size(); ++m) {
    const RowHistory& row = models[m].row();
    const std::vector<Level> levels = models[m].levels();
    std::vector<double> accepted;
    for (const std::size_t g : groups_of[m]) accepted.push_back(shares[g]);
    const auto verdicts = verdicts_on(levels, accepted, options.threshold, models.size());
    for (std::size_t i = 0; i < verdicts.size(); ++i) {
      if (!verdicts[i]) continue;
      trend.changes[groups_of[m][i]].rows.push_back({&row, *verdicts[i], row.figure(levels[i].cost),
                                                     row.figure(levels[i + 1].cost),
                                                     std::exp(levels[i + 1].cost - levels[i].cost)});
    }
    trend.fits[history.index_of(row)] = {models[m].transitions(), levels};
  }

  std::erase_if(trend.changes, [](const Change& change) { return change.rows.empty(); });
  for (Change& change : trend.changes) {
    std::ranges::stable_sort(change.rows, {}, [](const Change::Row& row) {
      return std::tuple(row.verdict, !row.history->all_sizes, -std::abs(std::log(row.ratio)));
    });
    change.changed_with = changed_with(change, history.launches);
  }
  std::ranges::stable_sort(trend.changes, {}, [](const Change& change) { return change.place.last; });
  std::ranges::stable_sort(trend.doubts, {}, [](const RowDoubt& doubt) {
    return std::tuple(doubt.kind, doubt.row->all_sizes, -doubt.ratio);
  });
  return trend;
}

}  // namespace fabmark::results
