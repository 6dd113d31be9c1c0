#include "results/trend/grouping.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "results/trend/differences.hpp"

namespace fabmark::results {
namespace {

/// One transition of one row.
struct Finding : TransitionGroup::Member {
  const RowModel* row_model;
  bool is_worse;
  double own_gain;
  double weight = 1;

  double gain(Transition place) const { return row_model->gain(index, place); }

  bool agrees_with(Transition place, std::size_t rows) const {
    return own_gain - gain(place) < std::min(chance_gain(rows), 0.6 * own_gain);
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

/// Rows of the same launches may share all their noise, so together they count as one row. Returns the total
/// weight.
double weigh_by_launches(std::span<Finding> findings) {
  const auto kind = [](const Finding& one) {
    const RowHistory& row = one.row_model->row();
    return std::pair(row.points.back().launch, row.all_sizes);
  };
  std::map<std::pair<std::size_t, bool>, double> rows;
  for (const Finding& one : findings) ++rows[kind(one)];
  for (Finding& one : findings) one.weight = 1 / rows[kind(one)];
  return static_cast<double>(rows.size());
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

/// Gives each launch of the group's rows its probability of being the first after the step, and takes the
/// median and the central 99% of that distribution.
void locate_step(TransitionGroup& group, std::span<const Finding> findings,
                 std::span<const DatedLaunch> launches) {
  const Finding& lead = findings.front();
  const RowHistory& lead_row = lead.row_model->row();
  const std::vector<double> priors = step_priors(lead_row, launches);
  std::vector<bool> is_candidate(launches.size());
  for (const Finding& one : findings) {
    for (const RowHistory::Point& point : one.row_model->row().points) is_candidate[point.launch] = true;
  }

  const double hopeless = std::max(lead.gain(group.place) - 40, 0.0);
  std::vector<std::size_t> candidates;
  std::vector<double> scores;
  for (std::size_t launch = 0; launch < launches.size(); ++launch) {
    if (launch != group.place.last && (!is_candidate[launch] || lead.gain({launch, launch}) <= hopeless))
      continue;
    candidates.push_back(launch);
    scores.push_back(joint_gain(findings, {launch, launch}) + priors[lead_row.position(launch)]);
  }
  const double best = std::ranges::max(scores);
  std::vector<double> cumulative(scores.size());
  std::transform_inclusive_scan(scores.begin(), scores.end(), cumulative.begin(), std::plus(),
                                [&](double score) { return std::exp((score - best) / 2); });
  const auto quantile = [&](double share) {
    return candidates
        .begin()[std::ranges::lower_bound(cumulative, share * cumulative.back()) - cumulative.begin()];
  };
  group.place = {quantile(0.5), quantile(0.5)};
  group.range = {quantile(0.005), quantile(0.995)};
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
      // The mean and not the sum, or noise that the rows share would outweigh the penalty on drifts.
      const double weight = weigh_by_launches({lead, end});
      group.place = lead->row_model->best_place(lead->index, [&](Transition place) {
        return joint_gain({lead, end}, place) / weight;
      });
    }
    group.range = group.place;
    if (group.place.is_step()) locate_step(group, {lead, end}, launches);
    for (; lead != end; ++lead) {
      group.members.push_back({lead->model, lead->index});
      models[lead->model].move(lead->index, group.place);
    }
    groups.push_back(std::move(group));
  }
  return groups;
}

}  // namespace fabmark::results
