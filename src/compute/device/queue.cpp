#include "compute/device/queue.hpp"

#include "util/deadline.hpp"

namespace fabmark::compute {

void fail_stalled(const Device& device, Duration waited) {
  fail<FabricError>("{} finished nothing for {} s", label_of(device), in_seconds(waited));
}

void DeviceQueue::copy(DeviceStream stream, std::byte* to, const std::byte* from, std::size_t bytes) {
  if (bytes == 0) return;
  device_->copy(stream, to, from, bytes);
  event_->record(stream);
}

void DeviceQueue::launch(const Arithmetic& arithmetic, const Operands& operands) {
  compute::launch(*device_, arithmetic, operands.left, operands.right, operands.targets, operands.count,
                  operands.further);
  event_->record(DeviceStream::compute);
}

void DeviceQueue::wait() const {
  for (Deadline deadline(timeout_, yield_); !done();) {
    if (deadline.idle()) fail_stalled(*device_, timeout_);
  }
}

void DeviceQueue::wait(DeviceStream stream) {
  event_->record(stream);
  wait();
}

}  // namespace fabmark::compute
