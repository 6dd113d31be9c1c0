#pragma once

#include <cstddef>
#include <cstdint>
#include <variant>
#include <vector>

#include "compute/cpu/kernel.hpp"
#include "transport/operation.hpp"

// A rank's steps for one tile, bound to memory, kernels and peers, so that running them decides nothing.
namespace fabmark::coll {

/// An address that moves with the tile, in a caller's buffer, or with the slot, in a rank's scratch.
struct Place {
  std::byte* base = nullptr;
  std::size_t tile_stride = 0;
  std::size_t slot_stride = 0;
  std::byte* origin = nullptr;  ///< of an array with gaps; the address is then as if it had none

  std::byte* at(std::size_t tile, std::size_t slot) const {
    return base + tile * tile_stride + slot * slot_stride;
  }
  bool operator==(const Place&) const = default;
};

/// A transfer through libfabric.
struct Message {
  int rank;
  transport::Peer peer;
  Place place;
  std::size_t bytes;
  const transport::MemoryRegion* region;
};

namespace instruction {

struct Compute {
  compute::Kernel kernel;
  Place left;
  Place right;
  std::vector<Place> targets;
  std::size_t count;
  bool streaming;
};

struct Send {
  Message message;
  bool injected;
  bool leaves_node;
};

/// For the next of the program's receives.
struct AwaitMessage {
  int rank;
};

/// Tells the node that this rank has run this many lines of its draft.
struct Signal {
  std::uint32_t lines;
};

struct AwaitSignal {
  int rank;
  Place flag;
  std::uint32_t lines;
};

struct Pack {
  Place packed;
  std::size_t count;
};

struct Unpack {
  Place packed;
  std::size_t count;
};

/// Starts a kernel.
struct Launch {
  compute::Arithmetic arithmetic;
  Place left;
  Place right;
  std::vector<Place> targets;
  std::size_t count;
};

/// Starts a copy between the device and pinned memory.
struct Copy {
  Place to;
  Place from;
  std::size_t bytes;
};

/// For what the tile has started on the device.
struct AwaitDevice {};

/// One alternative of Instruction, since std::visit turns into a plain switch only for a few.
using OnDevice = std::variant<Launch, Copy, AwaitDevice>;

}  // namespace instruction

using Instruction =
    std::variant<instruction::Compute, instruction::Send, instruction::AwaitMessage, instruction::Signal,
                 instruction::AwaitSignal, instruction::Pack, instruction::Unpack, instruction::OnDevice>;

struct Program {
  std::vector<Instruction> instructions;
  std::vector<Message> receives;  ///< posted before the instructions run
  std::size_t sends = 0;
  bool invites_stores = false;  ///< neighbours write to the output once the tile has signalled zero lines
  std::vector<int> scratch_readers;  ///< neighbours that must finish with a slot before it is used again
};

}  // namespace fabmark::coll
