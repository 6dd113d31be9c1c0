#pragma once

#include <optional>

#include "coll/lowering/address_map.hpp"
#include "coll/lowering/rank_schedule.hpp"

namespace fabmark::coll {

/// What the binder needs to know of libfabric.
struct Fabric {
  std::size_t message_limit;                ///< the same on all ranks; longer messages are split
  std::optional<std::size_t> inject_limit;  ///< empty if nothing may be injected
};

/// What a schedule is bound to.
struct Binding {
  int rank;
  const Request& request;
  const topo::Topology& topology;
  const Strategy& strategy;
  const AddressMap& memory;
  const Fabric& fabric;
};

/// Turns a rank's steps into instructions. Inside a node nothing is sent: the sender stores its result
/// straight into the receiver's output (a push), or the receiver loads from the sender's memory (a pull).
InstructionList bind(const TileSteps& tile, const Binding& binding);

}  // namespace fabmark::coll
