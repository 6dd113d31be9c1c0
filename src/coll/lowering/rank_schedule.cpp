#include "coll/lowering/rank_schedule.hpp"

#include "coll/algorithms/catalog.hpp"

namespace fabmark {

Draft::Draft(const schedule::Problem& problem, const schedule::Shape& shape, const Tuning& tuning, int rank) {
  using schedule::Step;
  schedule::Task task(problem, shape, rank);
  schedule::Steps steps = steps_of(task, tuning.algorithm);
  std::optional<schedule::Region> staged;  // shared by consecutive sends of one region
  while (const Step* step = steps.next()) {
    if (does_nothing(*step, problem)) continue;
    DraftLine line{*step};
    line.local = line.peer != schedule::nobody && tuning.through_memory &&
                 shape.node_of(line.peer) == shape.node_of(rank);

    if (line.sends()) {
      const DraftLine* last = !lines.empty() && lines.back().length == line.length ? &lines.back() : nullptr;
      const bool repeats = last != nullptr && last->sends() && last->left == line.left;
      line.fresh = repeats
                       ? last->fresh
                       : last != nullptr && last->kind == Step::Kind::compute && last->target == line.left;
      if (!repeats) staged.reset();
      if (line.local && !tuning.direct && line.left.area != schedule::Area::scratch) {
        if (!staged) staged = task.new_scratch(line.length);
        line.parking = staged;
      }
    } else if (line.receives() && !line.local && line.kind == Step::Kind::compute) {
      line.parking = task.new_scratch(line.length);
    }
    lines.push_back(line);
  }
  scratch = task.scratch_used();
}

}  // namespace fabmark
