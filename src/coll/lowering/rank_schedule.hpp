#pragma once

#include <optional>
#include <vector>

#include "coll/algorithms/task.hpp"
#include "coll/tuning/tuning.hpp"

namespace fabmark::coll {

/// A step, with what is known about running it before any address is.
struct ScheduledStep : Step {
  /// The peer is reached through shared memory.
  bool local = false;

  /// A send of what was computed just before, so that the same pass can also store it where it is going.
  bool fresh = false;

  /// Scratch for a copy of a sent region that the peer cannot see, or for a message on its way into a sum.
  std::optional<Region> bounce;
};

/// One rank's steps for one tile. It is a function of what all ranks know, so a rank can draft its
/// neighbours'.
struct RankSchedule {
  RankSchedule(const Problem& problem, const topo::Topology& topology, const Tuning& tuning, int rank);

  std::vector<ScheduledStep> lines;
  std::size_t scratch = 0;  ///< in elements
};

}  // namespace fabmark::coll
