#pragma once

#include <optional>
#include <span>

#include "compute/device/queue.hpp"

namespace fabmark::compute {

/// Lets the host fill and check a benchmark's buffers, wherever they are. Without a device it copies nothing.
class HostView {
 public:
  HostView() = default;

  /// For at most `largest` bytes at a time.
  HostView(Device& device, std::size_t largest, Duration timeout)
      : pinned_(device.allocate_pinned(largest)), queue_(std::in_place, device, timeout, true) {}

  /// `fill` must write all of the bytes that it is given.
  template <class Fill>
  void write(std::span<std::byte> buffer, const Fill& fill) {
    fill(queue_ ? pinned_.bytes().first(buffer.size()) : buffer);
    if (!queue_) return;
    queue_->copy(DeviceStream::to_device, buffer.data(), pinned_.data(), buffer.size());
    queue_->wait();
  }

  /// The result is valid until the next call.
  std::span<const std::byte> read(std::span<const std::byte> buffer) {
    if (!queue_) return buffer;
    queue_->copy(DeviceStream::to_host, pinned_.data(), buffer.data(), buffer.size());
    queue_->wait();
    return pinned_.bytes().first(buffer.size());
  }

 private:
  Allocation pinned_;
  std::optional<DeviceQueue> queue_;
};

}  // namespace fabmark::compute
