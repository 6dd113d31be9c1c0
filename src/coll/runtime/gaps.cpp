#include "coll/runtime/gaps.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include "util/memory.hpp"

namespace fabmark::coll {

void compute_across_gaps(const instruction::Compute& work, const compute::Packer& packer, std::size_t tile,
                         std::size_t slot) {
  constexpr std::size_t chunk_bytes = 8192;
  using Room = std::array<std::byte, chunk_bytes>;
  alignas(cache_line) std::array<Room, 1 + compute::most_terms> rooms;  // the result, then the operands
  std::array<std::byte*, compute::most_terms> further{};
  std::byte* const result = rooms[0].data();

  // Only the callers' arrays have gaps, and only partial sums in scratch are wider than their elements.
  const std::size_t element = packer.element_size();
  const std::size_t from_size = work.kernel.from_size();
  const std::size_t to_size = work.kernel.to_size();
  const std::size_t chunk = chunk_bytes / std::max(from_size, to_size) / (work.further.empty() ? 1 : 4);
  for (std::size_t done = 0, count = 0; done < work.count; done += count) {
    count = std::min(chunk, work.count - done);
    const auto index = [&](const TileAddress& address) {
      return static_cast<std::size_t>(address.at(tile, slot) - address.now(address.origin)) / element + done;
    };
    const auto load = [&](const TileAddress& address, Room& room) -> std::byte* {
      if (address.origin == nullptr)
        return address.base == nullptr ? nullptr : address.at(tile, slot) + done * from_size;
      packer.pack(address.now(address.origin), index(address), count, room.data());
      return room.data();
    };
    for (std::size_t i = 0; i < work.further.size(); ++i) further[i] = load(work.further[i], rooms[i + 3]);
    work.kernel({.left = load(work.left, rooms[1]),
                 .right = load(work.right, rooms[2]),
                 .targets = {&result, 1},
                 .count = count,
                 .further = {further.data(), work.further.size()}});
    for (const TileAddress& target : work.targets) {
      if (target.origin == nullptr) {
        std::memcpy(target.at(tile, slot) + done * to_size, result, count * to_size);
      } else {
        packer.unpack(result, index(target), count, target.now(target.origin));
      }
    }
  }
}

}  // namespace fabmark::coll
