#include "coll/lowering/rank_schedule.hpp"

#include <algorithm>

#include "coll/algorithms/catalog.hpp"

namespace fabmark::coll {
namespace {

/// Where a result is computed from the caller's inputs alone, the neighbour pulls those and computes it too.
/// Then no rank stores to lines that another has cached.
ScheduledStep from_sources(ScheduledStep send, const Step& computed) {
  if (computed.left.area != Area::input || computed.target.area != Area::output || computed.receives())
    return send;
  send.left = computed.left;
  send.right = computed.right;
  send.fusable = false;
  return send;
}

/// Passes each of a rank's steps to `take`, in order, and keeps none.
void schedule_steps(Task& task, const Tuning& tuning, const auto& take) {
  const topo::Topology& topology = task.topology;
  Steps algorithm = steps_of(task, tuning.algorithm);
  std::optional<BufferRef> bounce;  // shared by consecutive sends of the same data
  ScheduledStep last;
  Step computed;
  while (const Step* next = algorithm.next()) {
    if (does_nothing(*next, task)) continue;
    ScheduledStep step{*next};
    step.number = last.number + 1;
    step.local = step.peer != nobody && tuning.shared_memory &&
                 topology.node_of(step.peer) == topology.node_of(task.rank);
    if (step.sends()) {
      const bool follows = last.number > 0 && last.length == step.length;
      const bool repeats = follows && last.sends() && last.left == step.left;
      step.fusable = repeats ? last.fusable : follows && last.computes() && last.target == step.left;
      if (!repeats) bounce.reset();
      if (step.local && !tuning.zero_copy && !tuning.single_copy && step.left.area != Area::scratch) {
        if (!bounce) bounce = task.new_scratch(step.length);
        step.bounce = bounce;
      }
    } else if (step.receives() && (!step.local || tuning.single_copy) && step.kind == Step::Kind::compute) {
      step.bounce = task.new_scratch(step.length);
    }
    take(step.local && step.fusable && tuning.pulls ? from_sources(step, computed) : step);
    if (step.computes()) computed = *next;
    last = step;
  }
}

RankSchedule whole_schedule(Task task, const Tuning& tuning) {
  RankSchedule schedule;
  std::size_t sends = 0;
  std::size_t receives = 0;
  schedule_steps(task, tuning, [&](const ScheduledStep& step) {
    schedule.steps.push_back(step);
    if (step.local) {
      schedule.neighbours.insert(step.peer);
    } else if (step.peer != nobody) {
      ++(step.sends() ? sends : receives);
    }
  });
  schedule.steps.shrink_to_fit();
  schedule.scratch = task.scratch_used();
  schedule.messages = std::max(sends, receives);
  return schedule;
}

RankSchedule steps_with(int peer, Task task, const Tuning& tuning) {
  RankSchedule schedule;
  schedule_steps(task, tuning, [&](const ScheduledStep& step) {
    if (step.peer == peer) schedule.steps.push_back(step);
  });
  schedule.steps.shrink_to_fit();
  return schedule;
}

}  // namespace

std::vector<RankSchedules> schedule_tiles(Problem problem, const topo::Topology& topology,
                                          const Tuning& tuning, int rank) {
  problem.fuses_sends = tuning.shared_memory && !tuning.single_copy;
  problem.packed = problem.packed && !tuning.zero_copy;
  problem.first_length = tuning.tiling.length;
  std::vector<RankSchedules> tiles;
  for (const std::size_t tile : {std::size_t{0}, tuning.tiling.tiles() - 1}) {
    const bool differs = problem.length != tuning.tiling.length_of(tile) || problem.counts != nullptr;
    if (!tiles.empty() && (tile == 0 || !differs)) break;
    problem.tile = tile;
    problem.length = tuning.tiling.length_of(tile);
    RankSchedules& schedules = tiles.emplace_back();
    schedules[rank] = whole_schedule(Task(problem, topology, rank), tuning);
    for (const int peer : schedules.at(rank).neighbours)
      schedules[peer] = steps_with(rank, Task(problem, topology, peer), tuning);
  }
  return tiles;
}

}  // namespace fabmark::coll
