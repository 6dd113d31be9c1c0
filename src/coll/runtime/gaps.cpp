#include "coll/runtime/gaps.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include "util/memory.hpp"

namespace fabmark::coll {

void compute_across_gaps(const instruction::Compute& pass, const compute::Packer& packer, std::size_t tile,
                         std::size_t slot) {
  using Room = std::array<std::byte, 8192>;
  alignas(cache_line) Room left;
  alignas(cache_line) Room right;
  std::byte* const result = left.data();
  const std::size_t element = packer.element_size();

  for (std::size_t done = 0, count = 0; done < pass.count; done += count) {
    count = std::min(left.size() / element, pass.count - done);
    const auto address = [&](const Place& place) { return place.at(tile, slot) + done * element; };
    const auto index = [&](const Place& place) {
      return static_cast<std::size_t>(address(place) - place.origin) / element;
    };
    const auto load = [&](const Place& place, Room& room) -> const std::byte* {
      if (place.origin == nullptr) return place.base == nullptr ? nullptr : address(place);
      packer.pack(place.origin, index(place), count, room.data());
      return room.data();
    };

    pass.kernel({load(pass.left, left), load(pass.right, right), {&result, 1}, count});
    for (const Place& target : pass.targets) {
      if (target.origin == nullptr) {
        std::memcpy(address(target), result, count * element);
      } else {
        packer.unpack(result, index(target), count, target.origin);
      }
    }
  }
}

}  // namespace fabmark::coll
