#include "compute/device/host_view.hpp"

#include "util/deadline.hpp"

namespace fabmark::compute {

void fail_stalled(const Device& device, Duration waited) {
  fail<FabricError>("{} finished nothing for {} s", label_of(device), in_seconds(waited));
}

void Fence::wait(Stream stream) {
  event_->record(stream);
  for (Deadline deadline(timeout_, yield_); !event_->done();) {
    if (deadline.idle()) fail_stalled(*device_, timeout_);
  }
}

std::span<const std::byte> HostView::read(std::span<const std::byte> buffer) {
  if (device_ == nullptr) return buffer;
  copy(pinned_.data(), buffer.data(), buffer.size());
  return pinned_.bytes().first(buffer.size());
}

void HostView::copy(std::byte* to, const std::byte* from, std::size_t bytes) {
  device_->copy(to, from, bytes);
  fence_->wait(Stream::transfer);
}

}  // namespace fabmark::compute
