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

void DeviceHeap::probe_ipc(bootstrap::MpiBootstrap& bootstrap, std::span<const int> node) {
  compute::Allocation sample;
  bootstrap.together([&] { sample = device_->allocate(1); });
  try {
    compute::Device::IpcHandle own{};
    bootstrap.together([&] {
      if (node.size() > 1) own = device_->ipc_handle(sample);
    });
    const std::vector handles = bootstrap.allgather_plain(own);
    // Each mapping ends at once, so none is left when the ranks go on to free their samples.
    bootstrap.together([&] {
      for (const int rank : node) {
        if (rank != bootstrap.rank()) device_->map(handles[rank]);
      }
    });
  } catch (const FabricError& error) {
    if (!bootstrap.usable()) throw;
    ipc_error_ = error.what();
  }
}

void DeviceHeap::release_unused(bootstrap::MpiBootstrap& bootstrap) {
  bootstrap.barrier();
  std::erase_if(allocations_, [](const compute::Allocation& each) { return each.memory.use_count() == 1; });
}

}  // namespace fabmark::coll
