#pragma once

#include <array>
#include <map>
#include <set>
#include <vector>

#include "coll/lowering/instructions.hpp"
#include "coll/runtime/device_heap.hpp"
#include "coll/request/request.hpp"
#include "transport/endpoint.hpp"

namespace fabmark::coll {

/// The part of a workspace that is on a device: the buffers and the scratch of this rank and its neighbours.
/// Flags stay in the host's shared memory, where waiting for one keeps no GPU busy.
class DeviceSpace {
 public:
  struct Dimensions {
    std::size_t tile_length;
    std::size_t scratch;  ///< elements in a slot
    std::size_t slots;
  };

  /// All ranks together.
  DeviceSpace(bootstrap::MpiBootstrap& bootstrap, DeviceHeap& heap, const Request& request,
              const std::set<int>& neighbours, Dimensions dimensions);

  Place place(int rank, Region region) const;
  const transport::MemoryRegion& region(Area area) const { return regions_[index_of(area)]; }

  /// Turns programs that are bound to this space into the device's, and registers what their messages use.
  void adopt(std::vector<Program>& programs, transport::Endpoint* endpoint);

 private:
  /// Input, addend, output and scratch.
  static constexpr std::size_t areas = 4;

  static std::size_t index_of(Area area) { return static_cast<std::size_t>(area) - 1; }

  compute::Device& device_;
  const Request& request_;
  Dimensions dimensions_;
  std::size_t slot_bytes_;
  compute::Allocation scratch_;
  compute::Allocation pinned_;
  std::map<compute::Device::Ticket, std::shared_ptr<std::byte>> mappings_;
  std::map<int, std::array<std::byte*, areas>> views_;  // by rank
  std::array<transport::MemoryRegion, areas> regions_;
  transport::MemoryRegion pinned_region_;
};

}  // namespace fabmark::coll
