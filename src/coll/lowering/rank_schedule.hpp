#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "coll/algorithms/task.hpp"
#include "coll/tuning/tuning.hpp"

namespace fabmark::coll {

/// A step, with all that can be decided about it before addresses are known. A local send that has a `right`
/// stands for the sum of its two operands.
struct ScheduledStep : Step {
  /// The peer is reached through shared memory.
  bool local = false;

  /// A send of the result that was computed just before, so that the same kernel can also deliver it.
  bool fusable = false;

  /// The step's place among all steps of its rank, from 1. A rank signals this number when it has run the
  /// step.
  std::uint32_t number = 0;

  /// Scratch that holds a copy of sent data which the peer cannot map, or a message until it is combined.
  std::optional<BufferRef> bounce;
};

/// One rank's steps for one tile. They depend only on what all ranks know, so a rank can work out its
/// neighbours' schedules too, and needs no protocol to match their steps with its own.
struct RankSchedule {
  std::vector<ScheduledStep> steps;
  std::size_t scratch = 0;   ///< in elements
  std::size_t messages = 0;  ///< through libfabric: the sends or the receives, whichever are more
  std::set<int> neighbours;  ///< the peers of local steps
};

/// The schedules of a rank and of its neighbours, by rank. A neighbour's holds only its steps with that rank,
/// since whole schedules would take memory in proportion to the job's ranks times the node's.
using RankSchedules = std::map<int, RankSchedule>;

/// For a full tile, and for the last tile too if that differs.
std::vector<RankSchedules> schedule_tiles(Problem problem, const topo::Topology& topology,
                                          const Tuning& tuning, int rank);

}  // namespace fabmark::coll
