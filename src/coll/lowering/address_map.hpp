#pragma once

#include <array>
#include <map>
#include <optional>

#include "coll/algorithms/step.hpp"
#include "coll/lowering/instructions.hpp"
#include "coll/request/request.hpp"
#include "util/memory.hpp"

namespace fabmark::coll {

/// Where the memory of a rank and of its neighbours lies in that rank's address space. It owns no memory.
///
/// Each rank has a control block in shared memory: a count of finished tiles, then slots that tiles use in
/// turn. A slot starts with the flag on which the rank signals and goes on with scratch, so that a small
/// payload arrives together with its flag. A device's scratch is apart, as waiting on the host frees the GPU.
class AddressMap {
 public:
  struct Dimensions {
    std::size_t tile_length;
    std::size_t scratch;  ///< elements in a slot
    std::size_t depth;    ///< tiles under way at once
    bool on_device;
    std::optional<std::size_t> slots;  ///< if empty, choose_slots() decides
  };

  /// The index of the control block in a PerArea. It is free, since Area::none has no memory.
  static constexpr std::size_t control = index_of(Area::none);

  /// The request must outlive it.
  AddressMap(const Request& request, const Dimensions& dimensions);

  TileAddress address(int rank, BufferRef ref) const;
  TileAddress flag(int rank) const { return {bases.at(rank)[control] + header_bytes, 0, slot_bytes_}; }
  std::uint64_t& finished_tiles(int rank) const {
    return *reinterpret_cast<std::uint64_t*>(bases.at(rank)[control]);
  }

  std::size_t slots() const { return slots_; }
  std::size_t slot_bytes() const { return slot_bytes_; }
  std::size_t control_bytes() const { return header_bytes + slots_ * slot_bytes_; }
  std::size_t host_scratch_offset() const { return header_bytes + flag_bytes_; }
  std::size_t device_scratch_bytes() const { return slots_ * scratch_stride_; }

  std::map<int, PerArea<std::byte*>> bases;  ///< by rank
  PerArea<RailRegions> regions;              ///< of the rank's own memory

 private:
  /// Processors fetch cache lines in pairs.
  static constexpr std::size_t header_bytes = 2 * cache_line;

  const Request& request_;
  std::size_t tile_length_;
  std::size_t flag_bytes_;
  std::size_t slot_bytes_;
  std::size_t scratch_stride_;
  std::size_t slots_;
};

}  // namespace fabmark::coll
