#pragma once

#include <functional>

#include "coll/lowering/instructions.hpp"
#include "compute/device/queue.hpp"

namespace fabmark::coll {

/// Points a message at the pinned memory in which it is staged.
using StageIn = std::function<void(Message&)>;

/// The same instructions for buffers on a device. Kernels run there, and with `stage_in` each message is
/// copied to or from pinned memory. A wait for the device goes before each send and signal, which tell other
/// ranks that the work is done, and at the end of the tile.
InstructionList move_to_device(InstructionList list, const StageIn& stage_in);

/// Stages the messages of one list side by side, in pinned_bytes_for(list) bytes from `first`.
StageIn stage_side_by_side(TileAddress first, const RailRegions* regions);
std::size_t pinned_bytes_for(const InstructionList& list);

/// Never blocks. False if the instruction has to be tried again. `room` is as for Compute::operands.
bool execute_on_device(const instruction::OnDevice& work, compute::DeviceQueue& queue, std::size_t tile,
                       std::size_t slot, std::byte** room);

}  // namespace fabmark::coll
