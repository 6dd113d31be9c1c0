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
/// Each rank has a control block in shared memory: a count of finished tiles, a header that says where its
/// buffers are, slots that tiles use in turn, and a "done" flag for each slot. A slot starts with its "ready"
/// flag and goes on with scratch, so that a small payload arrives together with its flag. Only the owner
/// writes any of these during a run. A device's scratch is apart,
/// as waiting on the host frees the GPU.
class AddressMap {
 public:
  struct Dimensions {
    Tiling tiling;
    std::size_t scratch;  ///< elements in a slot
    std::size_t depth;    ///< tiles under way at once
    bool on_device;
    std::optional<std::size_t> slots;  ///< if empty, choose_slots() decides
  };

  /// The index of the control block in a PerArea. It is free, since Area::none has no memory.
  static constexpr std::size_t control = index_of(Area::none);

  /// The request must outlive it.
  AddressMap(const ValidRequest& request, const Dimensions& dimensions);

  TileAddress address(int rank, BufferRef ref) const;
  TileAddress flag(int rank) const { return {bases.at(rank)[control] + slots_offset, 0, slot_bytes_}; }
  TileAddress done_flag(int rank) const { return {bases.at(rank)[control] + slots_end(), 0, line_pair}; }
  std::uint64_t& finished_tiles(int rank) const {
    return *reinterpret_cast<std::uint64_t*>(bases.at(rank)[control]);
  }

  std::size_t slots() const { return slots_; }
  std::size_t slot_bytes() const { return slot_bytes_; }
  std::size_t slots_end() const { return slots_offset + slots_ * slot_bytes_; }
  std::size_t control_bytes() const { return slots_end() + slots_ * line_pair; }
  std::size_t host_scratch_offset() const { return slots_offset + flag_bytes_; }
  std::size_t device_scratch_bytes() const { return slots_ * scratch_stride_; }

  std::map<int, PerArea<std::byte*>> bases;      ///< by rank
  std::map<int, PerArea<std::uintptr_t>> moved;  ///< by rank, for those whose buffers can leave their bases
  PerArea<RailRegions> regions;                  ///< of the rank's own memory

  /// Processors fetch cache lines in pairs.
  static constexpr std::size_t line_pair = 2 * cache_line;
  static constexpr std::size_t header_offset = line_pair;
  static constexpr std::size_t slots_offset = header_offset + line_pair;

 private:
  const ValidRequest& request_;
  Tiling tiling_;
  std::size_t flag_bytes_;
  std::size_t slot_bytes_;
  std::size_t scratch_stride_;
  std::size_t slots_;
};

}  // namespace fabmark::coll
