#pragma once

#include <memory>
#include <span>

#include "compute/device/device.hpp"
#include "util/clock.hpp"

namespace fabmark::compute {

[[noreturn]] void fail_stalled(const Device& device, Duration waited);

/// Waits for a stream, within a deadline.
class Fence {
 public:
  Fence(Device& device, Duration timeout, bool yield = false)
      : device_(&device), event_(device.make_event()), timeout_(timeout), yield_(yield) {}

  void wait(Stream stream);

 private:
  const Device* device_;
  std::unique_ptr<Event> event_;
  Duration timeout_;
  bool yield_;
};

/// Lets the host fill and check a benchmark's buffers, wherever they are. Without a device it copies nothing.
class HostView {
 public:
  HostView() = default;

  /// For at most `largest` bytes at a time.
  HostView(Device& device, std::size_t largest, Duration timeout)
      : device_(&device),
        pinned_(device.allocate_pinned(largest)),
        fence_(std::in_place, device, timeout, true) {}

  /// `fill` must write all of the bytes that it is given.
  template <class Fill>
  void write(std::span<std::byte> buffer, const Fill& fill) {
    fill(device_ == nullptr ? buffer : pinned_.bytes().first(buffer.size()));
    if (device_ != nullptr) copy(buffer.data(), pinned_.data(), buffer.size());
  }

  /// Valid until the next call.
  std::span<const std::byte> read(std::span<const std::byte> buffer);

 private:
  void copy(std::byte* to, const std::byte* from, std::size_t bytes);

  Device* device_ = nullptr;
  Allocation pinned_;
  std::optional<Fence> fence_;
};

}  // namespace fabmark::compute
