#include "bench/p2p/loops/buffers.hpp"

#include <algorithm>

#include "compute/device/staging.hpp"
#include "util/memory.hpp"

namespace fabmark::bench {

Buffers Buffers::on_host(const BufferSizes& sizes) {
  const auto direction = [](std::uint64_t bytes) {
    const auto pages = std::make_shared<Pages>(Pages::huge(std::max(bytes, page_size)));
    const compute::Allocation payloads{{pages, pages->data()}, pages->size()};
    return Direction{payloads, payloads};
  };
  return {direction(sizes.outgoing), direction(sizes.incoming)};
}

Buffers Buffers::on_device(const BufferSizes& sizes, compute::Device& device, bool staged,
                           std::uint64_t largest, Duration timeout) {
  const auto direction = [&](std::uint64_t bytes) {
    const compute::Allocation payloads = device.allocate(std::max(bytes, page_size));
    if (!staged) return Direction{payloads, payloads};
    const compute::Allocation ring =
        device.allocate_pinned(compute::Staging::ring_bytes(bytes == 0 ? 0 : largest));
    return Direction{payloads, ring};
  };
  return {direction(sizes.outgoing), direction(sizes.incoming), compute::HostView(device, largest, timeout)};
}

}  // namespace fabmark::bench
