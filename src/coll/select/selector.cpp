#include "coll/select/selector.hpp"

#include <algorithm>
#include <bit>

#include "coll/algorithms/catalog.hpp"
#include "coll/select/rules.hpp"
#include "coll/select/table_file.hpp"
#include "coll/tuning/tuning.hpp"

namespace fabmark::coll {

Decision Selector::resolve(const ValidRequest& request, const MakePlan& make_plan) {
  Decision decision;
  decision.offer({.tile_bytes = request.options.tile_bytes, .algorithm = request.options.algorithm},
                 Source::caller);
  decision.offer(request.choices, Source::caller);
  if (request.options.backend == Backend::hybrid && context_.device_heap() == nullptr) {
    consult_table(decision, request);
    if (measures_ && can_measure(request, decision.choices))
      decision.offer(measured(request, decision.choices, make_plan), Source::measurement);
  }
  return complete_by_rule(std::move(decision), context_, request);
}

void Selector::consult_table(Decision& decision, const ValidRequest& request) {
  if (!table_) table_ = load_tuning_table(context_.bootstrap(), context_.topology());
  const Problem& problem = request.problem;
  const std::size_t blocks =
      std::max<std::size_t>(blocks_of(problem.collective, context_.topology().ranks()).input, 1);
  const TuningRule* rule =
      table_->find(problem.collective, blocks * problem.count * size_of(request.input.type),
                   request.shared_buffers ? BufferKind::shared : BufferKind::ordinary,
                   problem.in_place ? InPlace::yes : InPlace::no);
  if (rule == nullptr) return;
  Choices choices = rule->choices;
  // Not every algorithm takes uneven blocks.
  if (std::ranges::count(algorithms_of(problem.collective, problem.counts != nullptr), choices.algorithm) ==
      0)
    choices.algorithm = Algorithm::automatic;
  if (decision.offer(choices, Source::table)) decision.table_line = rule->line;
}

bool Selector::can_measure(const ValidRequest& request, const Choices& fixed) const {
  const Problem& problem = request.problem;
  // A short block's time is that of its handshakes, and a layout's time that of its packing.
  if (problem.packed || problem.count * problem.element_size <= bounce_limit) return false;
  // Between nodes the links set the pace, and ranks that share a core would time the scheduler.
  const topo::Topology& topology = context_.topology();
  if (topology.nodes() > 1 || topology.ranks() == 1 || (context_.oversubscribed() && !time_filter))
    return false;
  const bool has_way = request.shared_buffers ? fixed.direction.has_value() : fixed.private_path.has_value();
  return !has_way || !fixed.stores || fixed.tile_bytes == 0;
}

/// The algorithm is never measured, as it would change the bits of a sum from one launch to the next.
Choices Selector::measured(const ValidRequest& request, Choices fixed, const MakePlan& make_plan) try {
  fixed =
      fixed.or_else({.algorithm = choose_algorithm(request.problem, context_.topology(), Backend::hybrid)});
  const std::size_t bytes = SampleBuffers::count_for(context_, request) * request.problem.element_size;
  const PlanClass plans{request.collective, static_cast<int>(std::bit_width(bytes)), request.shared_buffers,
                        request.problem.in_place, fixed};
  if (const auto known = measured_.find(plans); known != measured_.end()) return known->second;
  Choices fastest = find_fastest(context_, request, fixed, make_plan, time_filter);
  fastest.algorithm = Algorithm::automatic;
  return measured_[plans] = fastest;
} catch (const UsageError&) {
  // Some rank has no memory to spare, and the plan itself may still fit.
  return {};
}

}  // namespace fabmark::coll
