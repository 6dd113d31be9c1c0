#include "coll/lowering/address_map.hpp"

#include "coll/tuning/tuning.hpp"

namespace fabmark::coll {

AddressMap::AddressMap(const ValidRequest& request, const Dimensions& dimensions)
    : request_(request), tiling_(dimensions.tiling) {
  const std::size_t scratch_bytes = dimensions.scratch * size_of(request.type_of(Area::scratch));
  const std::size_t on_host = dimensions.on_device ? 0 : scratch_bytes;
  flag_bytes_ = on_host < line_pair ? sizeof(std::uint64_t) : cache_line;
  slot_bytes_ = round_up(flag_bytes_ + on_host, line_pair);
  scratch_stride_ = dimensions.on_device ? round_up(scratch_bytes, device_alignment) : slot_bytes_;
  const bool small_slots = !dimensions.on_device && slot_bytes_ <= small_slot_limit;
  slots_ = dimensions.slots.value_or(choose_slots(dimensions.depth, small_slots));
}

TileAddress AddressMap::address(int rank, BufferRef ref) const {
  if (ref.area == Area::none) return {};
  const std::size_t element = size_of(request_.type_of(ref.area));
  std::byte* base = bases.at(rank)[index_of(ref.area)];
  if (ref.area == Area::scratch) return {base + ref.offset * element, 0, scratch_stride_};
  const Counts* counts = request_.problem.counts;
  const std::size_t stride =
      counts != nullptr ? tiling_.stride_of(counts->count_at(rank, ref.area, ref.offset)) : tiling_.length;
  const auto movable = moved.find(rank);
  return {base + ref.offset * element, stride * element, 0, request_.layout ? base : nullptr,
          movable != moved.end() ? &movable->second[index_of(ref.area)] : &never_moved};
}

}  // namespace fabmark::coll
