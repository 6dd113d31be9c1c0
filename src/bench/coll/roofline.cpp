#include "bench/coll/roofline.hpp"

#include <algorithm>

#include "bench/coll/collective_trial.hpp"
#include "bench/coll/plain_loops.hpp"
#include "coll/plan/internals.hpp"

namespace fabmark::bench {
namespace {

class RooflineTrial : public CollectiveTrial {
 public:
  /// The row is that of `shown`, though the loops may run on another scenario.
  RooflineTrial(const Scenario& shown, Scenario& scenario, const BackendPlan& planned, PlainLoops& loops,
                PlainLoops::Way way)
      : CollectiveTrial(scenario, planned, [&loops, way] { loops.run(way); }),
        shown_(shown),
        borrows_(&shown == &scenario),
        way_(way) {}

  std::string qualifier() const override { return fmt::format("in the roofline's {}", way_text()); }

  void describe(const Totals& totals, Result& row) const override {
    CollectiveTrial::describe(totals, row);
    row.backend = "roofline";
    row.algorithm = "plain";
    row.variant = shown_.options.variant();
    row.settings = fmt::format("buffers={}", name_of(shown_.options.buffers));
    row.chosen = fmt::format("{},{}", name_of(way_.loop), name_of(way_.stores));
    results::add_note(row.note, way_text());
    if (!borrows_)
      results::add_note(row.run_note, "the roofline has shared buffers of its own, with no gaps");
  }

 private:
  std::string way_text() const {
    return fmt::format("{} with {} stores", name_of(way_.loop), name_of(way_.stores));
  }

  const Scenario& shown_;
  bool borrows_;
  PlainLoops::Way way_;
};

/// Plain loops cannot reach ordinary memory, step over gaps or swap blocks in place. For those cases they get
/// the same elements in buffers that suit them.
Scenario& scenario_for_loops(Scenario& scenario, Point& point) {
  const CollectiveOptions& given = scenario.options;
  const bool swaps = given.in_place && given.collective == coll::Collective::alltoall;
  if (given.buffers == BufferKind::shared && given.layout.empty() && !swaps) return scenario;

  auto& options = point.keep<CollectiveOptions>(given);
  options.buffers = BufferKind::shared;
  options.layout.clear();
  options.in_place = given.in_place && !swaps;
  const std::size_t count =
      given.layout.empty() ? scenario.count : scenario.input_bytes() / size_of(given.type);
  return *point.keep<std::unique_ptr<Scenario>>(scenario.with(options, {count, scenario.input_bytes()}));
}

}  // namespace

void add_roofline(Scenario& scenario, const BackendPlan& hybrid, Point& point) {
  const std::vector<BackendPlan>& plans = scenario.plans();
  if (&hybrid != &*std::find_if(plans.rbegin(), plans.rend(),
                                [](const BackendPlan& each) { return each.backend == Backend::hybrid; }))
    return;

  Scenario& looped = scenario_for_loops(scenario, point);
  // The plan never runs here. It only says where the buffers are.
  const BackendPlan& planned =
      &looped == &scenario ? hybrid : point.keep<BackendPlan>(BackendPlan{Backend::hybrid, looped.plan({})});
  auto& loops = point.keep<PlainLoops>(scenario.group.context(), detail::Internals::request(planned.plan),
                                       looped.count);
  const auto first = static_cast<std::ptrdiff_t>(point.trials.size());
  for (const PlainLoops::Way way : loops.ways())
    point.add<RooflineTrial>(scenario, looped, planned, loops, way);
  point.unsampled.insert(point.trials[first]);
  point.parts.insert(point.trials.begin() + first + 1, point.trials.end());

  point.comparisons.emplace_back([first, ways = std::ssize(loops.ways())](std::vector<Result>& rows) {
    const std::span all(rows.begin() + first, rows.begin() + first + ways);
    std::ranges::sort(all, {}, &Result::p50_us);
    for (const Result& slower : all.subspan(1)) *all[0].wrong += *slower.wrong;
    rows.erase(rows.begin() + first + 1, rows.begin() + first + ways);
  });
}

}  // namespace fabmark::bench
