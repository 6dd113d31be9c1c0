#pragma once

#include <memory>
#include <vector>

#include "coll/lowering/instructions.hpp"
#include "compute/device/device.hpp"

namespace fabmark::coll {

/// Kernels and copy engines are fastest from multiples of this.
inline constexpr std::size_t device_alignment = 256;

/// Where a slot's messages wait in pinned memory, if the provider cannot reach the device.
struct PinnedTiles {
  Place first;
  const transport::MemoryRegion* region;
};

/// Enough pinned memory for one slot.
std::size_t pinned_bytes_for(const Program& program);

/// The same program for buffers on a device. Passes become kernels, and with `pinned` each message is copied
/// on its way. Whatever tells another rank that this one has got somewhere first waits for the device to have
/// got there too, and so does the end of the tile.
Program move_to_device(Program program, const std::optional<PinnedTiles>& pinned);

/// Runs a device's instructions for an engine's lanes. It never blocks, and no kernel waits for another.
class DeviceLanes {
 public:
  DeviceLanes(compute::Device& device, std::size_t lanes, std::span<const Program> programs);

  /// False if it has to be tried again.
  bool execute(const instruction::OnDevice& instruction, std::size_t tile, std::size_t slot);

 private:
  compute::Device& device_;
  std::vector<std::unique_ptr<compute::Event>> last_work_;  // by lane
  std::vector<std::byte*> targets_;
};

}  // namespace fabmark::coll
