#include "coll/runtime/device_heap.hpp"

#include <functional>

#include "transport/device_memory.hpp"
#include "util/memory.hpp"

namespace fabmark::coll {

transport::Provider DeviceHeap::agree_on_path(bootstrap::MpiBootstrap& bootstrap,
                                              const transport::Provider& provider) const {
  std::optional<transport::Provider> direct;
  bootstrap.together([&] {
    if (!staged_)
      direct = reaching_device(provider, device_->allocate(page_size).bytes(), device_->identity().ordinal);
  });
  return bootstrap.all(direct.has_value()) ? *direct : provider;
}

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
