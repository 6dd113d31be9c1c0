#include "results/trend/grouping.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "results/trend/differences.hpp"

namespace fabmark::results {
namespace {

/// A place whose score is this much below the best one is ruled out, with about 99% confidence.
constexpr double ruled_out = 10;

/// One transition of one row.
struct Finding : TransitionGroup::Member {
  const RowModel* row_model;
  bool is_worse;
  double own_gain;
  double weight = 1;

  double gain(Transition place) const { return row_model->gain(index, place); }

  /// Among many rows, chance alone lets some prefer a place of their own by a wider margin.
  bool agrees_with(Transition place, std::size_t rows) const {
    return own_gain - gain(place) < std::min(14 + 2 * std::log(rows), 0.6 * own_gain);
  }
};

std::vector<Finding> findings_in(std::span<const RowModel> models) {
  std::vector<Finding> findings;
  for (std::size_t m = 0; m < models.size(); ++m) {
    const std::vector<Level> levels = models[m].levels();
    for (std::size_t i = 0; i + 1 < levels.size(); ++i) {
      findings.push_back({{m, i},
                          &models[m],
                          levels[i + 1].cost > levels[i].cost,
                          models[m].gain(i, models[m].transitions()[i])});
    }
  }
  std::ranges::stable_sort(findings, std::greater(), &Finding::own_gain);
  return findings;
}

/// The sizes of a benchmark share the noise of their launch, so together they count as one row.
void weigh_by_curve(std::span<Finding> findings) {
  const auto curve = [](const Finding& one) {
    return std::pair(one.row_model->row().curve, one.row_model->row().all_sizes);
  };
  std::map<std::pair<std::size_t, bool>, double> sizes;
  for (const Finding& one : findings) ++sizes[curve(one)];
  for (Finding& one : findings) one.weight = 1 / sizes[curve(one)];
}

double joint_gain(std::span<const Finding> findings, Transition place) {
  double sum = 0;
  for (const Finding& one : findings) sum += one.weight * one.gain(place);
  return sum;
}

/// Twice the logarithm of the odds for a step just before each point, whatever was measured. Steps are rare
/// inside a night, and half of them come with a new version, host or the like.
std::vector<double> step_priors(const RowHistory& row, std::span<const DatedLaunch> launches) {
  std::vector<double> priors(row.points.size() + 1, 0.05);
  for (const std::size_t start : row.night_starts) priors[start] = 1;
  std::vector<std::size_t> new_setups;
  for (std::size_t i = 1; i < row.points.size(); ++i) {
    if (!differences_at(row, i - 1, i, launches).empty()) new_setups.push_back(i);
  }
  for (const std::size_t i : new_setups)
    priors[i] += static_cast<double>(row.nights()) / static_cast<double>(new_setups.size());
  for (double& prior : priors) prior = 2 * std::log(prior);
  return priors;
}

/// Tries each launch of the group's rows as the first at the new level.
void locate(TransitionGroup& group, std::span<const Finding> findings,
            std::span<const DatedLaunch> launches) {
  const Finding& lead = findings.front();
  const RowHistory& lead_row = lead.row_model->row();
  const bool is_step = group.place.is_step();
  const auto ending_at = [&](std::size_t launch) {
    return Transition{is_step ? launch : group.place.first, launch};
  };
  const std::vector<double> priors = is_step ? step_priors(lead_row, launches) : std::vector<double>();

  std::set<std::size_t> candidates{group.place.last};
  for (const Finding& one : findings) {
    for (const RowHistory::Point& point : one.row_model->row().points) candidates.insert(point.launch);
  }
  const double hopeless = lead.gain(group.place) - 4 * ruled_out;
  std::vector<std::pair<std::size_t, double>> scores;
  for (const std::size_t launch : candidates) {
    if ((!is_step && launch <= group.place.first) || lead.gain(ending_at(launch)) <= std::max(hopeless, 0.0))
      continue;
    scores.emplace_back(
        launch, joint_gain(findings, ending_at(launch)) + (is_step ? priors[lead_row.position(launch)] : 0));
  }
  if (scores.empty()) scores.emplace_back(group.place.last, 0);
  const auto best = std::ranges::max(scores, {}, &std::pair<std::size_t, double>::second);
  std::erase_if(scores, [&](const auto& one) { return one.second < best.second - ruled_out; });
  group.place = ending_at(best.first);
  group.earliest = scores.front().first;
  group.latest = scores.back().first;
}

}  // namespace

std::vector<TransitionGroup> group_transitions(std::span<RowModel> models,
                                               std::span<const DatedLaunch> launches) {
  std::vector<Finding> findings = findings_in(models);
  std::vector<TransitionGroup> groups;
  for (auto lead = findings.begin(); lead != findings.end();) {
    TransitionGroup group{.is_worse = lead->is_worse, .place = lead->row_model->transitions()[lead->index]};
    // The clearest finding that is left gathers those that agree with it. They refine the place, which may
    // gather more.
    auto end = lead + 1;
    while (true) {
      const auto gathered = end;
      const auto rows = static_cast<std::size_t>(end - lead);
      end = std::stable_partition(end, findings.end(), [&](const Finding& one) {
        return one.is_worse == lead->is_worse && one.agrees_with(group.place, rows);
      });
      if (end == gathered) break;
      weigh_by_curve({lead, end});
      group.place = lead->row_model->best_place(lead->index, [&](Transition place) {
        return joint_gain({lead, end}, place);
      });
    }
    locate(group, {lead, end}, launches);
    for (; lead != end; ++lead) {
      group.members.push_back({lead->model, lead->index});
      models[lead->model].move(lead->index, group.place);
    }
    groups.push_back(std::move(group));
  }
  return groups;
}

}  // namespace fabmark::results
