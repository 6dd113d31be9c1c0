#pragma once

#include <cstddef>
#include <cstdint>
#include <variant>
#include <vector>

#include "compute/cpu/kernel.hpp"
#include "compute/device/device.hpp"
#include "transport/operation.hpp"

// A rank's steps for one tile, bound to memory, kernels and peers, so that running them decides nothing.
namespace fabmark::coll {

inline constexpr std::uintptr_t never_moved = 0;

/// An address that moves with the tile, in a caller's buffer, or with the slot, in a rank's scratch.
struct TileAddress {
  std::byte* base = nullptr;
  std::size_t tile_stride = 0;
  std::size_t slot_stride = 0;
  std::byte* origin = nullptr;  ///< of an array with gaps; at() then counts as if the array were packed

  /// How far the buffer is now from where it was when the plan was made, modulo 2^64.
  const std::uintptr_t* moved = &never_moved;

  std::byte* at(std::size_t tile, std::size_t slot) const {
    return now(base) + tile * tile_stride + slot * slot_stride;
  }
  std::byte* now(const std::byte* planned) const {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the result may lie in another allocation
    return reinterpret_cast<std::byte*>(reinterpret_cast<std::uintptr_t>(planned) + *moved);
  }
  bool operator==(const TileAddress&) const = default;
};

/// The registrations of one piece of memory, by rail.
using RailRegions = std::vector<transport::MemoryRegion>;

/// A transfer through libfabric.
struct Message {
  int rank;
  TileAddress address;
  std::size_t bytes;
  const RailRegions* regions;
};

namespace instruction {

/// Runs a kernel, which stores its result to all the targets.
struct Compute {
  compute::Kernel kernel;
  TileAddress left;
  TileAddress right;
  std::vector<TileAddress> targets;
  std::size_t count;
  bool streaming;
  bool caches_first;
  std::vector<TileAddress> further;  ///< the operands of a fold after the first two

  /// `room` takes the addresses of the targets and of the further operands.
  compute::Operands operands(std::size_t tile, std::size_t slot, std::byte** room) const {
    for (std::size_t i = 0; i < targets.size(); ++i) room[i] = targets[i].at(tile, slot);
    std::byte** const more = room + targets.size();
    for (std::size_t i = 0; i < further.size(); ++i) more[i] = further[i].at(tile, slot);
    return {left.at(tile, slot), right.at(tile, slot), {room, targets.size()}, count,
            streaming,           caches_first,         {more, further.size()}};
  }
};

struct Send {
  Message message;
  bool injected;
  bool leaves_node;
};

/// Waits for the next of the list's receives.
struct AwaitMessage {
  int rank;
};

/// On the "ready" flag, tells the node's other ranks that this one has run this many steps of its schedule.
/// On the "done" flag, tells them that it has read all that it needs of their callers' buffers.
struct Signal {
  std::uint32_t steps;
  bool done = false;
};

struct AwaitSignal {
  int rank;
  TileAddress flag;
  std::uint32_t steps;
  bool locates = false;  ///< then looks where that rank's buffers are in this run, as the tile will use them
};

/// Packs the tile of the input's layout into scratch, or unpacks scratch into the output's.
struct Pack {
  TileAddress packed;
  std::size_t count;
  bool unpacks;
};

/// Copies out of a neighbour's ordinary memory. `from` is an address in that rank's process.
struct Read {
  int rank;
  TileAddress from;
  TileAddress to;
  std::size_t bytes;
  DataType type;
};

/// Starts a copy between the device and pinned memory.
struct Copy {
  compute::DeviceStream stream;
  TileAddress to;
  TileAddress from;
  std::size_t bytes;
};

/// Waits for what the tile has started on the device.
struct AwaitDevice {};

/// Here Compute only starts its kernel. These are nested, as std::visit is a plain switch only for few types.
using OnDevice = std::variant<Compute, Copy, AwaitDevice>;

}  // namespace instruction

using Instruction =
    std::variant<instruction::Compute, instruction::Send, instruction::AwaitMessage, instruction::Signal,
                 instruction::AwaitSignal, instruction::Pack, instruction::Read, instruction::OnDevice>;

/// All that one rank does for one tile.
struct InstructionList {
  std::vector<Instruction> instructions;
  std::vector<Message> receives;  ///< posted before the instructions run
  std::size_t sends = 0;
  std::size_t most_addresses = 0;    ///< the targets and further operands of any Compute
  bool accepts_pushes = false;       ///< neighbours write to the output once the tile has signalled 0 steps
  std::vector<int> scratch_readers;  ///< neighbours that must finish with a slot before it is used again
};

/// A device's kernels and copy engines are fastest from multiples of this.
inline constexpr std::size_t device_alignment = 256;

}  // namespace fabmark::coll
