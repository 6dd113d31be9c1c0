#include "coll/runtime/gaps.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include "util/memory.hpp"

namespace fabmark::coll {

void compute_across_gaps(const instruction::Compute& work, const compute::Packer& packer, std::size_t tile,
                         std::size_t slot) {
  using Room = std::array<std::byte, 8192>;
  alignas(cache_line) Room left;
  alignas(cache_line) Room right;
  std::byte* const result = left.data();
  const std::size_t element = packer.element_size();

  for (std::size_t done = 0, count = 0; done < work.count; done += count) {
    count = std::min(left.size() / element, work.count - done);
    const auto start = [&](const TileAddress& address) { return address.at(tile, slot) + done * element; };
    const auto index = [&](const TileAddress& address) {
      return static_cast<std::size_t>(start(address) - address.now(address.origin)) / element;
    };
    const auto load = [&](const TileAddress& address, Room& room) -> const std::byte* {
      if (address.origin == nullptr) return address.base == nullptr ? nullptr : start(address);
      packer.pack(address.now(address.origin), index(address), count, room.data());
      return room.data();
    };

    work.kernel({load(work.left, left), load(work.right, right), {&result, 1}, count});
    for (const TileAddress& target : work.targets) {
      if (target.origin == nullptr) {
        std::memcpy(start(target), result, count * element);
      } else {
        packer.unpack(result, index(target), count, target.now(target.origin));
      }
    }
  }
}

}  // namespace fabmark::coll
