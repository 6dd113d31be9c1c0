#include "results/trend/trend.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "results/trend/change_detector.hpp"
#include "results/trend/differences.hpp"
#include "results/trend/grouping.hpp"
#include "results/trend/verdicts.hpp"

namespace fabmark::results {
namespace {

/// The chance that any change is found in a history without one. Single rows get one half of it, and the rows
/// for all sizes the other.
constexpr double false_alarms_of_history = 0.01;

std::vector<RowModel> model_changed_rows(Trend& trend) {
  const History& history = trend.history;
  const std::size_t curves = history.rows.size() - history.measured_rows;
  const double share = false_alarms_of_history / (curves > 0 ? 2 : 1);
  ChangeDetector of_rows(share / static_cast<double>(history.measured_rows));
  ChangeDetector of_curves(share / static_cast<double>(std::max<std::size_t>(curves, 1)));
  std::vector<RowModel> models;
  std::map<std::size_t, std::vector<Transition>> of_all_sizes;
  for (const RowHistory& row : std::span(history.rows).subspan(history.measured_rows)) {
    const std::vector<std::size_t> cuts = of_curves.cuts(row);
    if (!cuts.empty()) of_all_sizes[row.curve] = models.emplace_back(row, cuts, curves).transitions();
  }
  for (const RowHistory& row : std::span(history.rows).first(history.measured_rows)) {
    if (const std::vector<std::size_t> cuts = of_rows.cuts(row); !cuts.empty()) {
      models.emplace_back(row, cuts, history.measured_rows).follow(of_all_sizes[row.curve]);
    } else if (!of_rows.has_enough_nights(row)) {
      trend.doubts.push_back({&row, RowDoubt::Kind::too_few_nights});
    }
  }
  return models;
}

/// A row has stopped if it has been absent for longer than ever before, by a wide margin.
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

/// The share of each group that is accepted. A name accepts the steps at its launch. If there are none, it
/// accepts the drifts up to its launch, so that they fail again if they go on.
std::vector<double> accepted_shares(std::span<const TransitionGroup> groups, const TrendOptions& options,
                                    Trend& trend) {
  const std::vector<DatedLaunch>& launches = trend.history.launches;
  std::vector<double> shares(groups.size());
  const auto accept = [&](const std::string& name, bool steps) {
    bool used = false;
    for (std::size_t launch = 0; launch < launches.size(); ++launch) {
      if (launches[launch].run_id != name && date_text(launches[launch].time) != name) continue;
      for (std::size_t i = 0; i < groups.size(); ++i) {
        const auto [first, last] = groups[i].place;
        if (groups[i].place.is_step() != steps || !is_accepted_by(groups[i], launch)) continue;
        const double gone =
            steps ? 1 : static_cast<double>(launch - first + 1) / static_cast<double>(last - first + 1);
        shares[i] = std::clamp(gone, shares[i], 1.0);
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
    trend.changes.push_back({groups[g].place, groups[g].range});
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
  std::ranges::stable_sort(trend.doubts, {}, &RowDoubt::kind);
  return trend;
}

}  // namespace fabmark::results
