#include "bench/tune/library_search.hpp"

#include <set>

#include "bench/coll/collective_trial.hpp"
#include "coll/plan/internals.hpp"

namespace fabmark::bench {
namespace {

using coll::Choices;

/// Adds a trial for each of `ways`, and returns those. It leaves out a way that runs as an earlier one does.
std::vector<Choices> add_distinct_trials(Scenario& scenario, const std::vector<Choices>& ways, Point& point) {
  std::vector<Choices> added;
  std::set<Choices> running;
  for (const Choices& way : ways) {
    Plan plan = scenario.plan({}, way);
    if (!running.insert(detail::Internals::decision(plan).choices).second) continue;
    added.push_back(way);
    auto& planned = point.keep<BackendPlan>(BackendPlan{Backend::hybrid, std::move(plan)});
    point.add<CollectiveTrial>(scenario, planned, [&planned] { planned.plan.run(); });
  }
  return added;
}

/// "algorithm: rule, stores: measurement", with the words and in the order of a table's rule.
std::string text_of(const coll::Sources& sources) {
  std::string text;
  for (const auto& [word, source] : {std::pair{"algorithm", sources.algorithm},
                                     {"direction", sources.direction},
                                     {"path", sources.private_path},
                                     {"stores", sources.stores},
                                     {"tile", sources.tile}}) {
    if (source != coll::Source::none) append_item(text, ", ", fmt::format("{}: {}", word, name_of(source)));
  }
  return text;
}

}  // namespace

std::optional<Winner<Choices>> search_library(Comparer& comparer, const CollectiveOptions& options,
                                              const SizeClass& sizes) {
  Choices best;
  for (const std::vector<Choices>& candidates :
       {coll::algorithm_candidates(options.collective, comparer.ranks()),
        coll::transfer_candidates(options.buffers == BufferKind::shared),
        coll::tile_candidates(sizes.size.count * size_of(options.type))}) {
    std::vector ways{best};
    for (const Choices& candidate : candidates) ways.push_back(candidate.or_else(best));
    const std::vector gains = comparer.gains(options, sizes.size, [&](Scenario& scenario, Point& point) {
      ways = add_distinct_trials(scenario, ways, point);
    });
    best = ways[clear_winner(gains)];
  }
  if (best == Choices{}) return std::nullopt;

  const auto add_both = [&](Scenario& scenario, Point& point) {
    add_distinct_trials(scenario, {{}, best}, point);
  };
  const std::optional<double> gain = comparer.confirmed_gain(options, sizes.size, add_both);
  if (!gain) return std::nullopt;
  return Winner<Choices>{comparer.holding_range(options, sizes, add_both), best, *gain};
}

std::optional<Winner<Choices>> choices_in_force(Comparer& comparer, const CollectiveOptions& options,
                                                const SizeClass& sizes) {
  Winner<Choices> in_force{sizes.range};
  comparer.gains(options, sizes.size, [&](Scenario& scenario, Point& /*point*/) {
    const Plan plan = scenario.plan({});
    in_force.way = detail::Internals::decision(plan).choices;
    coll::Sources sources = detail::Internals::decision(plan).sources;
    // A tile that is the whole block says nothing about the other sizes of the range.
    if (plan.tiles() == 1) {
      in_force.way.tile_bytes = 0;
      sources.tile = coll::Source::none;
    }
    in_force.remark = text_of(sources);
  });
  return in_force;
}

}  // namespace fabmark::bench
