#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "coll/lowering/address_map.hpp"
#include "coll/lowering/device_steps.hpp"
#include "coll/runtime/network.hpp"
#include "coll/runtime/single_copy.hpp"
#include "compute/cpu/pack.hpp"

namespace fabmark::coll {

struct RunStatus {
  bool moved;            ///< whether anything has happened since the last look
  std::size_t finished;  ///< tiles
};

/// Runs a list of instructions once for each tile, with a few tiles under way. It never waits for another
/// rank. It takes no lock and allocates nothing, except in the first run after a neighbour has rebound:
/// `locate` then locks that neighbour's heap, and may map more of it and fill page tables.
///
/// Tiles are opened and retired in order, and a tile's receives are all posted when it is opened. Some
/// providers stall a whole connection on a message that has no receive yet; with the same depth on all ranks,
/// nothing that the oldest unfinished tile needs can be behind such a message. Tiles take the rails in turn.
class Engine {
 public:
  struct Setup {
    int rank;
    std::uint64_t plan_number;
    std::size_t tiles;
    std::size_t tile_length;
    std::size_t depth;                   ///< tiles under way at once; a power of two
    std::vector<InstructionList> lists;  ///< for a full tile, and for the last one if that differs
    bool across_gaps;                    ///< kernels work on the arrays of a layout, and not on packed tiles
    compute::Threads threads;
    Network* network;                      ///< null if nothing goes through libfabric
    compute::Device* device;               ///< null if the buffers are in host memory
    const SingleCopy* single_copy;         ///< null if no instruction reads through the kernel
    std::function<void(int rank)> locate;  ///< brings the addresses in a neighbour's buffers up to date
  };

  /// `addresses` are those of the caller's buffers, and follow them when the plan is rebound.
  Engine(Setup setup, const std::optional<Layout>& layout, const Addresses& addresses,
         const AddressMap& memory);

  void begin() { opened_ = committed_ = finished_ = 0; }

  /// The first `tiles` have their input.
  void commit(std::size_t tiles) { committed_ = tiles; }

  RunStatus advance();

  std::size_t tiles() const { return setup_.tiles; }

  /// The rank that holds up the oldest unfinished tile, which is this one if its device does. If a message
  /// does, also its rail.
  bootstrap::Awaited awaited() const;

  /// The bytes sent to other nodes, in all runs.
  std::uint64_t network_bytes() const { return network_bytes_; }

 private:
  struct ActiveTile {
    const InstructionList* list = nullptr;
    std::size_t index = 0;
    std::size_t slot = 0;
    std::size_t rail = 0;
    std::uint64_t sequence = 0;  ///< tiles before this one, in all runs
    std::size_t next = 0;        ///< the index of the next instruction
    std::size_t receives_posted = 0;
    std::size_t receives_taken = 0;
    std::size_t sends_posted = 0;
    std::size_t sends_done = 0;
    std::vector<transport::Operation> receives;
    std::vector<transport::Operation> sends;
    std::vector<int> destinations;  ///< of the sends
    std::optional<compute::DeviceQueue> device;

    std::byte* at(const TileAddress& address) const { return address.at(index, slot); }
  };

  /// A neighbour that reads this rank's scratch.
  struct Reader {
    int rank;
    std::uint64_t* finished_tiles;
    std::uint64_t last_seen = 0;
  };

  ActiveTile& active(std::size_t tile) { return active_[tile & (active_.size() - 1)]; }
  const InstructionList& list_of(std::size_t tile) const {
    return tile + 1 == tiles() ? setup_.lists.back() : setup_.lists.front();
  }
  bool open_tiles();
  bool slot_is_free(std::uint64_t sequence);
  bool post_receives(ActiveTile& tile);
  bool run(ActiveTile& tile);
  bool retire_tiles();

  // Each is false if the instruction has to be tried again.
  bool execute(ActiveTile& tile, const instruction::Compute& compute);
  bool execute(ActiveTile& tile, const instruction::Send& send);
  bool execute(ActiveTile& tile, const instruction::AwaitMessage&);
  bool execute(ActiveTile& tile, const instruction::Signal& signal);
  bool execute(ActiveTile& tile, const instruction::AwaitSignal& await);
  bool execute(ActiveTile& tile, const instruction::Pack& pack);
  bool execute(ActiveTile& tile, const instruction::Read& read) {
    setup_.single_copy->read(read.rank, tile.at(read.from), {tile.at(read.to), read.bytes});
    return true;
  }
  bool execute(ActiveTile& tile, const instruction::OnDevice& work) {
    return execute_on_device(work, *tile.device, tile.index, tile.slot, targets_.data());
  }

  Setup setup_;
  const Addresses& addresses_;
  std::optional<compute::Packer> packer_;
  std::size_t slots_;
  TileAddress flag_;
  TileAddress done_flag_;
  std::size_t prefetched_bytes_;
  std::uint64_t& finished_tiles_;
  std::vector<Reader> readers_;
  std::vector<ActiveTile> active_;
  std::vector<std::byte*> targets_;

  std::uint64_t next_sequence_ = 0;
  std::size_t next_rail_ = 0;
  std::size_t opened_ = 0;
  std::size_t committed_ = 0;
  std::size_t finished_ = 0;
  std::uint64_t network_bytes_ = 0;
};

}  // namespace fabmark::coll
