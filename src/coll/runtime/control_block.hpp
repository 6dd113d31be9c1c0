#pragma once

#include <array>
#include <memory>
#include <vector>

#include "coll/lowering/address_map.hpp"
#include "coll/runtime/shared_heap.hpp"

namespace fabmark::coll {

/// Where some of a rank's memory is, in terms that its neighbours can use.
struct BufferLocation {
  Segment::Extent segment;    ///< empty for ordinary memory
  std::uintptr_t origin = 0;  ///< from the segment's start, or else the address in the owner's process

  bool operator==(const BufferLocation&) const = default;
};

using BufferLocations = std::array<BufferLocation, callers_areas.size()>;

struct ControlHeader {
  std::uint64_t users;      ///< neighbours that have not yet destroyed their side of the plan
  BufferLocations buffers;  ///< changes only between the owner's runs

  static ControlHeader& in(std::byte* block) {
    return *reinterpret_cast<ControlHeader*>(block + AddressMap::header_offset);
  }
};

/// A rank's flags and scratch for one plan, as AddressMap lays them out.
///
/// A neighbour may still read a block after its owner has destroyed the plan. So the process keeps the block
/// until all neighbours have let go of it, and then uses it for a later plan.
class ControlBlock {
 public:
  /// A part of a segment.
  struct Memory {
    std::shared_ptr<Segment> segment;
    std::size_t offset = 0;
    std::size_t size = 0;

    std::byte* data() const { return segment->data() + offset; }
  };

  /// All flags are zero.
  ControlBlock(const AddressMap& layout, std::size_t neighbours);
  ControlBlock(const ControlBlock&) = delete;
  ControlBlock& operator=(const ControlBlock&) = delete;
  ~ControlBlock();

  std::byte* data() const { return memory_.data(); }
  ControlHeader& header() const { return ControlHeader::in(data()); }
  BufferLocation location() const { return {memory_.segment->extent(), memory_.offset}; }

  /// Keeps this memory too, until the neighbours have let go.
  void hold(std::shared_ptr<Segment> memory) { held_.push_back(std::move(memory)); }

  /// A neighbour's last use of a block.
  static void let_go(ControlHeader& header);

 private:
  Memory memory_;
  std::vector<std::shared_ptr<Segment>> held_;
};

}  // namespace fabmark::coll
