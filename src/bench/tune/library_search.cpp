#include "bench/tune/library_search.hpp"

#include "bench/coll/collective_trial.hpp"
#include "coll/algorithms/catalog.hpp"
#include "coll/internals.hpp"

namespace fabmark::bench {
namespace {

using coll::Overrides;
using Ways = std::vector<Overrides>;

Plan plan_with(Scenario& scenario, const Overrides& way) {
  coll::Choices& fixed = scenario.job.context().fixed_choices();
  fixed = way.choices;
  Plan plan = scenario.plan({.algorithm = way.algorithm});
  fixed = {};
  return plan;
}

Overrides taken_by(const Plan& plan, const CollectiveOptions& options) {
  Overrides taken{plan.algorithm(), detail::Internals::backend(plan).description().choices};
  taken.choices.tile_bytes = plan.tile(0).count * size_of(options.type);
  return taken;
}

/// Adds a trial for each of `ways`, but removes those from it whose plan comes out as an earlier one's.
void add_distinct_trials(Scenario& scenario, Ways& ways, Point& point) {
  Ways distinct;
  Ways taken;
  for (const Overrides& way : ways) {
    Plan plan = plan_with(scenario, way);
    if (std::ranges::count(taken, taken_by(plan, scenario.options)) > 0) continue;
    distinct.push_back(way);
    taken.push_back(taken_by(plan, scenario.options));
    auto& planned = point.keep<BackendPlan>(BackendPlan{Backend::hybrid, std::move(plan)});
    point.add<CollectiveTrial>(scenario, planned, [&planned] { planned.plan.run(); });
  }
  ways = distinct;
}

Ways with_each_algorithm(Overrides way, const CollectiveOptions& options, Size /*size*/) {
  Ways ways;
  for (const Algorithm algorithm : algorithms_of(options.collective)) {
    way.algorithm = algorithm;
    ways.push_back(way);
  }
  return ways;
}

Ways with_each_way_to_move(Overrides way, const CollectiveOptions& options, Size /*size*/) {
  Ways ways;
  for (const coll::Stores stores : all_of_enum<coll::Stores>()) {
    way.choices.stores = stores;
    const auto add_each = [&]<class Enum>(std::optional<Enum>& choice) {
      for (const Enum value : all_of_enum<Enum>()) {
        choice = value;
        ways.push_back(way);
      }
    };
    if (options.buffers == BufferKind::shared) add_each(way.choices.direction);
    if (options.buffers == BufferKind::ordinary) add_each(way.choices.private_path);
  }
  return ways;
}

/// From the whole block down, as far as 256 tiles.
Ways with_each_tile(Overrides way, const CollectiveOptions& options, Size size) {
  const std::size_t block = size.count * size_of(options.type);
  Ways ways;
  for (std::size_t tile = 4 * KiB; tile <= 16 * MiB && tile / 4 < block; tile *= 4) {
    way.choices.tile_bytes = tile;
    if (tile * 256 >= block) ways.push_back(way);
  }
  return ways;
}

}  // namespace

std::optional<Winner<Overrides>> search_library(Comparer& comparer, const CollectiveOptions& options,
                                                const SizeClass& sizes) {
  const Size size = sizes.size;
  Ways ways;
  const auto add_trials = [&](Scenario& scenario, Point& point) {
    add_distinct_trials(scenario, ways, point);
  };
  Overrides best;
  for (const auto variations_of : {with_each_algorithm, with_each_way_to_move, with_each_tile}) {
    ways = variations_of(best, options, size);
    ways.insert(ways.begin(), best);
    const std::size_t winner = clear_winner(comparer.gains(options, size, add_trials));
    best = ways[winner];
  }
  if (best == Overrides{}) return std::nullopt;

  const auto add_both = [&](Scenario& scenario, Point& point) {
    Ways both{{}, best};
    add_distinct_trials(scenario, both, point);
  };
  const std::optional<double> gain = comparer.confirmed_gain(options, size, add_both);
  if (!gain) return std::nullopt;
  return Winner<Overrides>{comparer.holding_range(options, sizes, add_both), best, *gain};
}

std::optional<Winner<Overrides>> choices_in_force(Comparer& comparer, const CollectiveOptions& options,
                                                  const SizeClass& sizes) {
  Overrides taken;
  comparer.gains(options, sizes.size, [&](Scenario& scenario, Point& /*point*/) {
    const Plan plan = scenario.plan({});
    taken = taken_by(plan, options);
    if (plan.tiles() == 1) taken.choices.tile_bytes = 0;  // the block's size says nothing of the next block's
  });
  return Winner<Overrides>{sizes.range, taken};
}

}  // namespace fabmark::bench
