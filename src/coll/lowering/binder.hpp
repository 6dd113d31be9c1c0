#pragma once

#include <map>

#include "coll/lowering/instructions.hpp"
#include "coll/lowering/rank_schedule.hpp"
#include "coll/runtime/network.hpp"
#include "coll/runtime/workspace.hpp"

namespace fabmark::coll {

/// The drafts of a rank and of the neighbours that it talks to through shared memory, by rank.
using RankSchedules = std::map<int, RankSchedule>;

/// What a draft is bound to. `network` may be null if no line needs it.
struct Binding {
  int rank;
  const Request& request;
  const topo::Topology& topology;
  const Tuning& tuning;
  const Workspace& workspace;
  const Network* network;
};

/// Turns a rank's draft into instructions. Inside a node nothing is sent: a result is stored straight into
/// the neighbour's output (a push), or the neighbour's data is loaded straight into the copy or the sum (a
/// pull).
Program bind(const RankSchedules& drafts, const Binding& binding);

}  // namespace fabmark::coll
