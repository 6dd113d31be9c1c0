#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "coll/algorithms/task.hpp"
#include "coll/request/choices.hpp"

namespace fabmark::coll {

/// How the engine runs a plan. It is the same on all ranks.
struct Strategy {
  Algorithm algorithm = Algorithm::automatic;
  Tiling tiling;
  std::size_t depth = 1;       ///< the most tiles under way at once; a power of two
  bool shared_memory = false;  ///< the ranks of a node talk through shared memory, not through libfabric
  bool zero_copy = false;      ///< they use each other's buffers in place, and not bounce buffers in scratch
  bool pulls = false;          ///< with zero copy: no rank stores into a neighbour's output
  bool single_copy = false;    ///< without zero copy: they read each other's buffers with process_vm_readv
  Stores stores = Stores::ordinary;
  bool streams_sent = false;  ///< streaming stores are also used for results that go on through libfabric
};

/// A step, with all that can be decided about it before addresses are known. A local send that has a `right`
/// stands for the sum of its two operands.
struct ScheduledStep : Step {
  /// The step's place among all steps of its rank, from 1. A rank signals this number when it has run the
  /// step.
  std::uint32_t number = 0;

  /// Scratch that holds a copy of sent data which the peer cannot map, or a message until it is combined.
  std::optional<BufferRef> bounce;

  bool local = false;    ///< the peer is reached through shared memory
  bool fusable = false;  ///< it sends the result of the step before, whose kernel can therefore deliver it

  // These are set only in the rank's own steps, and not in those of its neighbours.
  std::uint32_t partner = 0;  ///< of a local step: the index of its other end in the peer's steps
  bool pushed = false;        ///< of a local step: the sender stores into the receiver's buffer
  bool read = false;          ///< of a local receive: the data comes by process_vm_readv
  bool streams = false;       ///< its kernel uses streaming stores
  bool streams_own = false;   ///< it does so for the rank's own copy of the result too
};

/// The steps of a rank and of its neighbours for one tile, by rank. Of a neighbour it holds only the steps
/// with that rank, since all of them would take memory in proportion to the job's ranks times the node's.
using TileSteps = std::map<int, std::vector<ScheduledStep>>;

/// One rank's steps for a plan. They depend only on what all ranks know, so a rank can work out its
/// neighbours' steps too, and needs no protocol to match them with its own.
struct RankSchedule {
  std::vector<TileSteps> tiles;  ///< for a full tile, and for the last one if that differs
  std::size_t scratch = 0;       ///< the elements that a tile needs
  std::size_t messages = 0;      ///< a tile's sends or receives through libfabric, whichever are more
  std::set<int> neighbours;      ///< the peers of local steps
  bool pushes = false;           ///< some message is pushed to this rank
  bool reads = false;            ///< some step is read
  bool streams = false;          ///< some step streams
};

RankSchedule schedule_rank(Problem problem, const topo::Topology& topology, const Strategy& strategy,
                           int rank);

}  // namespace fabmark::coll
