#include "coll/runtime/device_heap.hpp"

#include <functional>

#include "transport/device_memory.hpp"
#include "util/memory.hpp"

namespace fabmark {

Provider DeviceHeap::agree_on_path(Team& team, const Provider& provider) const {
  std::optional<Provider> direct;
  team.together([&] {
    if (!staged_)
      direct = reaching_device(provider, device_->allocate(page_size).bytes(), device_->identity().ordinal);
  });
  return team.all(direct.has_value()) ? *direct : provider;
}

const Allocation& DeviceHeap::holder_of(std::span<const std::byte> memory) const {
  const std::less_equal<> ordered;
  for (const Allocation& each : allocations_) {
    if (ordered(each.data(), memory.data()) &&
        ordered(memory.data() + memory.size(), each.data() + each.size))
      return each;
  }
  fail<UsageError>("a buffer of {} bytes was not allocated on {}", memory.size(), label_of(*device_));
}

void DeviceHeap::release_unused(Team& team) {
  team.barrier();
  std::erase_if(allocations_, [](const Allocation& each) { return each.memory.use_count() == 1; });
}

}  // namespace fabmark
