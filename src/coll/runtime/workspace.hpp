#pragma once

#include <array>
#include <map>
#include <memory>
#include <set>
#include <vector>

#include "coll/lowering/instructions.hpp"
#include "coll/runtime/device_space.hpp"
#include "coll/request/request.hpp"
#include "coll/runtime/segment.hpp"
#include "coll/tuning/tuning.hpp"

namespace fabmark::coll {

/// The caller's input, addend and output, each with its segment if it has one.
using Segments = std::array<std::shared_ptr<Segment>, 3>;

/// The memory that one plan works in: this rank's and its neighbours' buffers, and an arena of each.
///
/// An arena is a count of finished tiles, then slots that tiles take in turn. A slot starts with the flag on
/// which its rank signals, and goes on with scratch, so that a small payload arrives together with its flag.
class Workspace {
 public:
  struct Dimensions {
    std::size_t tile_length;
    std::size_t scratch;  ///< elements in a slot
    std::size_t lanes;    ///< tiles under way at once
  };

  /// All ranks together. `neighbours` are mapped; so are their buffers if `segments` holds this rank's.
  /// With `heap`, the buffers and the scratch are on its device.
  Workspace(bootstrap::MpiBootstrap& bootstrap, const Request& request, Segments segments,
            const std::set<int>& neighbours, Dimensions dimensions, DeviceHeap* heap);

  /// Null in host memory.
  DeviceSpace* on_device() const { return device_.get(); }

  void register_with(transport::Endpoint& endpoint);

  Place place(int rank, Region region) const;
  Place flag(int rank) const { return {views_.at(rank).arena + header_bytes, 0, slot_bytes_}; }
  std::uint64_t& finished_tiles(int rank) const {
    return *reinterpret_cast<std::uint64_t*>(views_.at(rank).arena);
  }
  const transport::MemoryRegion& region(Area area) const {
    return device_ ? device_->region(area) : regions_[index_of(area)];
  }

  std::size_t arena_bytes() const { return arena_->size(); }

  /// A power of two, and no fewer than the lanes.
  std::size_t slots() const { return slots_; }

  /// A slot's bytes if they are few enough to be worth prefetching, and otherwise 0.
  std::size_t small_slot_bytes() const { return slot_bytes_ <= small_slot_limit ? slot_bytes_ : 0; }

 private:
  /// Processors fetch cache lines in pairs.
  static constexpr std::size_t header_bytes = 2 * cache_line;
  static constexpr std::size_t small_slot_limit = page_size + header_bytes;

  struct View {
    std::byte* arena = nullptr;
    std::array<std::byte*, 3> buffers{};
  };
  struct Offer;

  static std::size_t index_of(Area area) { return static_cast<std::size_t>(area) - 1; }
  void map_neighbour(int rank, const Offer& offer);

  const Request& request_;
  std::size_t tile_length_;
  std::size_t flag_bytes_;
  std::size_t slot_bytes_;
  std::size_t slots_;
  Segments segments_;
  std::unique_ptr<Segment> arena_;
  std::vector<Pages> mappings_;
  std::map<int, View> views_;
  std::unique_ptr<DeviceSpace> device_;
  std::array<transport::MemoryRegion, 4> regions_;
};

}  // namespace fabmark::coll
