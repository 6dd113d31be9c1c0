#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "coll/lowering/device_steps.hpp"
#include "coll/lowering/instructions.hpp"
#include "coll/runtime/workspace.hpp"
#include "compute/cpu/pack.hpp"
#include "transport/endpoint.hpp"

namespace fabmark::coll {

/// Runs a program once for each tile, with a few tiles under way at once. It never blocks or allocates.
///
/// A tile's receives are all posted when it gets a lane, and tiles get lanes and give them up in order. Some
/// providers stall a whole connection on a message that has no receive yet; with the same number of lanes on
/// all ranks, nothing that the oldest unfinished tile needs can be behind such a message.
class Engine {
 public:
  struct Setup {
    int rank;
    std::uint64_t plan_number;
    std::size_t tiles;
    std::size_t tile_length;
    std::size_t lanes;
    std::vector<Program> programs;  ///< for a full tile, and for the last one if that is shorter
    bool across_gaps;               ///< passes work on the arrays of a layout, and not on packed tiles
    compute::Threads threads;
    transport::Endpoint* endpoint;  ///< null if the programs have no message
    compute::Device* device;        ///< null if the buffers are in host memory
  };

  Engine(Setup setup, const Request& request, const Workspace& workspace);

  void begin() { opened_ = committed_ = finished_ = 0; }

  /// The first `tiles` have their input.
  void commit(std::size_t tiles) { committed_ = tiles; }

  /// True if anything moved.
  bool advance();

  /// A run's loads and stores with no signal, wait or message, as a yardstick. The results are worthless.
  void compute_unsynchronised();

  std::size_t tiles() const { return setup_.tiles; }
  std::size_t finished() const { return finished_; }

  /// The rank that holds up the oldest unfinished tile, which is this one if its device does; or -1.
  int awaited() const;

  /// Sent to other nodes, in all runs.
  std::uint64_t network_bytes() const { return network_bytes_; }

 private:
  struct Lane {
    const Program* program = nullptr;
    std::size_t tile = 0;
    std::size_t slot = 0;
    std::uint64_t turn = 0;  ///< tiles before this one, in all runs
    std::size_t next = 0;    ///< instruction
    std::size_t receives_posted = 0;
    std::size_t receives_taken = 0;
    std::size_t sends_posted = 0;
    std::size_t sends_done = 0;
    std::vector<transport::Operation> receives;
    std::vector<transport::Operation> sends;
    std::vector<int> destinations;  ///< of the sends

    std::byte* at(const Place& place) const { return place.at(tile, slot); }
  };

  /// A neighbour that reads this rank's scratch.
  struct Reader {
    int rank;
    std::uint64_t* finished_tiles;
    std::uint64_t last_seen = 0;
  };

  Lane& lane_of(std::size_t tile) { return lanes_[tile & (lanes_.size() - 1)]; }
  const Program& program_of(std::size_t tile) const {
    return tile + 1 == tiles() ? setup_.programs.back() : setup_.programs.front();
  }
  bool open_lanes();
  bool slot_is_free(std::uint64_t turn);
  bool post_receives(Lane& lane);
  bool run(Lane& lane);
  bool retire_lanes();

  // Each is false if it has to be tried again.
  bool execute(Lane& lane, const instruction::Compute& compute);
  bool execute(Lane& lane, const instruction::Send& send);
  bool execute(Lane& lane, const instruction::AwaitMessage&);
  bool execute(Lane& lane, const instruction::Signal& signal);
  bool execute(Lane& lane, const instruction::AwaitSignal& await);
  bool execute(Lane& lane, const instruction::Pack& pack);
  bool execute(Lane& lane, const instruction::Unpack& unpack);
  bool execute(Lane& lane, const instruction::OnDevice& work) {
    return device_->execute(work, lane.tile, lane.slot);
  }

  Setup setup_;
  const Request& request_;
  std::optional<compute::Packer> packer_;
  std::size_t slots_;
  Place flag_;
  std::size_t reclaimed_bytes_;
  std::uint64_t& finished_tiles_;
  std::vector<Reader> readers_;
  std::vector<Lane> lanes_;
  std::vector<std::byte*> targets_;

  std::uint64_t next_turn_ = 0;
  std::size_t opened_ = 0;
  std::size_t committed_ = 0;
  std::size_t finished_ = 0;
  std::uint64_t network_bytes_ = 0;
  std::optional<DeviceLanes> device_;
};

}  // namespace fabmark::coll
