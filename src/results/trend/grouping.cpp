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
  double own_gain;  ///< what the transition adds to the row's score at the place that this row alone gives it
  double weight = 1;

  double gain(Transition place) const { return row_model->gain(index, place); }
  Transition own_place() const { return row_model->transitions()[index]; }
  std::size_t curve() const { return row_model->row().curve; }
};

/// Findings that share one place, the clearest first.
struct Gathering {
  Transition place;
  std::vector<Finding> findings;
  std::map<std::size_t, double> rows_of_curve;

  void add(const Finding& one) {
    findings.push_back(one);
    ++rows_of_curve[one.curve()];
  }

  double rows_like(const Finding& one) const {
    const auto found = rows_of_curve.find(one.curve());
    return found == rows_of_curve.end() ? 0 : found->second;
  }

  /// Whether this place fits the row as well as its own, but for chance. A step in the middle of a drift has
  /// three quarters of the drift's gain. So a row that drifts is allowed less, and more for each size of its
  /// benchmark and each other benchmark that took the step.
  bool takes(const Finding& one) const {
    if (one.is_worse != findings.front().is_worse) return false;
    const double related = rows_like(one) + static_cast<double>(rows_of_curve.size());
    const double allowed = place.is_step() && !one.own_place().is_step() ? 4 + 3 * std::log(related)
                                                                         : chance_gain(findings.size());
    return one.own_gain - one.gain(place) < std::min(allowed, 0.6 * one.own_gain);
  }

  /// The row's gain at this place, plus the odds that it changed together with the other sizes of its
  /// benchmark.
  double appeal_to(const Finding& one) const { return one.gain(place) + 2 * std::log(rows_like(one) + 0.1); }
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

/// Rows that were measured in the same launches may share all their noise, so together they get a weight of
/// 1. Returns the sum of the weights.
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

/// The clearest finding that is left gathers those that agree with it. They refine the place, which may
/// gather more.
std::vector<Gathering> gather(std::vector<Finding> findings) {
  std::vector<Gathering> all;
  for (auto rest = findings.begin(); rest != findings.end();) {
    const Finding lead = *rest++;
    Gathering& group = all.emplace_back(Gathering{lead.own_place()});
    group.add(lead);
    while (true) {
      const auto end =
          std::stable_partition(rest, findings.end(), [&](const Finding& one) { return group.takes(one); });
      if (end == rest) break;
      for (; rest != end; ++rest) group.add(*rest);
      // The mean and not the sum, or noise that the rows share would outweigh the penalty on drifts.
      const double weight = weigh_by_launches(group.findings);
      group.place = lead.row_model->best_place(
          lead.index, [&](Transition place) { return joint_gain(group.findings, place) / weight; });
    }
  }
  return all;
}

/// A step is often the clearer change, and has then gathered rows that belong to a drift.
void move_rows_to_drift(Gathering& step, Gathering& drift) {
  std::erase_if(step.findings, [&](const Finding& one) {
    if (one.is_worse != drift.findings.front().is_worse || drift.appeal_to(one) <= step.appeal_to(one))
      return false;
    --step.rows_of_curve[one.curve()];
    drift.add(one);
    return true;
  });
}

}  // namespace

std::vector<TransitionGroup> group_transitions(std::span<RowModel> models,
                                               std::span<const DatedLaunch> launches) {
  std::vector<Gathering> gatherings = gather(findings_in(models));
  for (Gathering& drift : gatherings) {
    for (Gathering& step : gatherings) {
      if (step.place.is_step() && !drift.place.is_step()) move_rows_to_drift(step, drift);
    }
  }
  std::vector<TransitionGroup> groups;
  for (auto& [place, findings, rows_of_curve] : gatherings) {
    if (findings.empty()) continue;
    TransitionGroup group{.is_worse = findings.front().is_worse, .place = place, .range = place};
    if (place.is_step()) {
      const double weight = weigh_by_launches(findings);
      locate_step(group, findings, launches);
      group.may_be_drift =
          joint_gain(findings, group.place) - joint_gain(findings, {1, launches.size() - 1}) < 6 * weight;
    }
    for (const Finding& one : findings) {
      group.members.push_back({one.model, one.index});
      models[one.model].move(one.index, group.place);
    }
    groups.push_back(std::move(group));
  }
  return groups;
}

}  // namespace fabmark::results
