#include "coll/lowering/rank_schedule.hpp"

#include "coll/algorithms/catalog.hpp"

namespace fabmark::coll {

RankSchedule::RankSchedule(const Problem& problem, const topo::Topology& topology, const Tuning& tuning,
                           int rank) {
  Task task(problem, topology, rank);
  Steps algorithm = steps_of(task, tuning.algorithm);
  std::optional<BufferRef> bounce;  // shared by consecutive sends of the same data
  std::size_t sends = 0;
  std::size_t receives = 0;
  while (const Step* next = algorithm.next()) {
    if (does_nothing(*next, problem)) continue;
    ScheduledStep step{*next};
    step.local =
        step.peer != nobody && tuning.shared_memory && topology.node_of(step.peer) == topology.node_of(rank);
    if (step.local) neighbours.insert(step.peer);
    if (!step.local && step.peer != nobody)
      messages = std::max(messages, ++(step.sends() ? sends : receives));

    if (step.sends()) {
      const ScheduledStep* last =
          !steps.empty() && steps.back().length == step.length ? &steps.back() : nullptr;
      const bool repeats = last != nullptr && last->sends() && last->left == step.left;
      step.fusable = repeats
                         ? last->fusable
                         : last != nullptr && last->kind == Step::Kind::compute && last->target == step.left;
      if (!repeats) bounce.reset();
      if (step.local && !tuning.zero_copy && step.left.area != Area::scratch) {
        if (!bounce) bounce = task.new_scratch(step.length);
        step.bounce = bounce;
      }
    } else if (step.receives() && !step.local && step.kind == Step::Kind::compute) {
      step.bounce = task.new_scratch(step.length);
    }
    steps.push_back(step);
  }
  scratch = task.scratch_used();
}

std::vector<RankSchedules> schedule_tiles(Problem problem, const topo::Topology& topology,
                                          const Tuning& tuning, int rank) {
  problem.fuses_sends = tuning.shared_memory;
  problem.packed = problem.packed && !tuning.zero_copy;
  std::vector<RankSchedules> tiles;
  for (const std::size_t tile : {std::size_t{0}, tuning.tiling.tiles() - 1}) {
    if (!tiles.empty() && problem.length == tuning.tiling.length_of(tile)) break;
    problem.length = tuning.tiling.length_of(tile);
    RankSchedules& schedules = tiles.emplace_back();
    schedules.try_emplace(rank, problem, topology, tuning, rank);
    for (const int peer : schedules.at(rank).neighbours)
      schedules.try_emplace(peer, problem, topology, tuning, peer);
  }
  return tiles;
}

}  // namespace fabmark::coll
