#include "coll/lowering/rank_schedule.hpp"

#include "coll/algorithms/catalog.hpp"

namespace fabmark::coll {

RankSchedule::RankSchedule(const Problem& problem, const topo::Topology& topology, const Tuning& tuning,
                           int rank) {
  Task task(problem, topology, rank);
  Steps steps = steps_of(task, tuning.algorithm);
  std::optional<Region> staged;  // shared by consecutive sends of one region
  while (const Step* step = steps.next()) {
    if (does_nothing(*step, problem)) continue;
    ScheduledStep line{*step};
    line.local =
        line.peer != nobody && tuning.through_memory && topology.node_of(line.peer) == topology.node_of(rank);

    if (line.sends()) {
      const ScheduledStep* last =
          !lines.empty() && lines.back().length == line.length ? &lines.back() : nullptr;
      const bool repeats = last != nullptr && last->sends() && last->left == line.left;
      line.fresh = repeats
                       ? last->fresh
                       : last != nullptr && last->kind == Step::Kind::compute && last->target == line.left;
      if (!repeats) staged.reset();
      if (line.local && !tuning.direct && line.left.area != Area::scratch) {
        if (!staged) staged = task.new_scratch(line.length);
        line.bounce = staged;
      }
    } else if (line.receives() && !line.local && line.kind == Step::Kind::compute) {
      line.bounce = task.new_scratch(line.length);
    }
    lines.push_back(line);
  }
  scratch = task.scratch_used();
}

}  // namespace fabmark::coll
