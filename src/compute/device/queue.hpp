#pragma once

#include <memory>
#include <span>

#include "compute/cpu/kernel.hpp"
#include "compute/device/device.hpp"
#include "util/clock.hpp"

namespace fabmark::compute {

[[noreturn]] void fail_stalled(const Device& device, Duration waited);

/// Starts copies and kernels on a device, and tells when the last of them has finished. All staging, for two
/// hosts and for every back end, is copies through one of these for each transfer that is under way.
class DeviceQueue {
 public:
  explicit DeviceQueue(Device& device, Duration timeout = {}, bool yield = false)
      : device_(&device), event_(device.make_event()), timeout_(timeout), yield_(yield) {}

  void copy(DeviceStream stream, std::byte* to, const std::byte* from, std::size_t bytes);
  void launch(const Arithmetic& arithmetic, const Operands& operands);

  bool done() const { return event_->done(); }

  /// Throws a FabricError unless done() comes true within the timeout.
  void wait() const;

  /// The same for all that has been put on a stream, by anyone.
  void wait(DeviceStream stream);

 private:
  Device* device_;
  std::unique_ptr<Event> event_;
  Duration timeout_;
  bool yield_;
};

}  // namespace fabmark::compute
