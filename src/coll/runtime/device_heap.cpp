#include "coll/runtime/device_heap.hpp"

#include <functional>

namespace fabmark::coll {

const compute::Allocation& DeviceHeap::holder_of(std::span<const std::byte> memory) const {
  const std::less_equal<> ordered;
  for (const compute::Allocation& each : allocations_) {
    if (ordered(each.data(), memory.data()) &&
        ordered(memory.data() + memory.size(), each.data() + each.size))
      return each;
  }
  fail<UsageError>("a buffer of {} bytes was not allocated on {}", memory.size(), label_of(*device_));
}

void DeviceHeap::release_unused(bootstrap::MpiBootstrap& bootstrap) {
  bootstrap.barrier();
  std::erase_if(allocations_, [](const compute::Allocation& each) { return each.memory.use_count() == 1; });
}

}  // namespace fabmark::coll
