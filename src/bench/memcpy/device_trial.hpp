#pragma once

#include "bench/harness/trial.hpp"
#include "compute/device/host_view.hpp"
#include "compute/device/staging.hpp"

namespace fabmark::bench {

enum class DeviceVariant { device_copy, cast, add, to_host, staged_out, from_host, staged_in };

constexpr auto names_of(DeviceVariant) {
  return std::array{"device-copy", "cast", "add", "to-host", "staged-out", "from-host", "staged-in"};
}

struct DeviceTask {
  DeviceVariant variant;
  DataType from = DataType::fp32;
  DataType to = from;
};

/// The memory that all trials share. The sources hold the same random bits on the host and on the device.
struct DeviceArrays {
  DeviceArrays(compute::Device& owner, std::span<const DeviceTask> tasks, std::size_t source_bytes);

  compute::Device& device;
  compute::Allocation left, right, target;
  compute::Allocation host_left, host_right, host_target;
  compute::Allocation ring;
  compute::HostView view;
};

/// A kernel or a copy of a device. The staged variants run Staging over a wire that takes no time.
class DeviceTrial : public Trial, compute::Staging::Wire {
 public:
  /// `bytes` of one source. A cast or an add takes the whole elements in them.
  DeviceTrial(const DeviceTask& task, std::size_t bytes, DeviceArrays& arrays);

  Limits limits() const override { return {.unit = calls_in_a_row}; }
  Totals run(const Batch& batch, Histogram& samples) override;
  void describe(const Totals& totals, Result& row) const override;

 private:
  /// This many calls make one sample, so that the wait for the last call counts for little.
  static constexpr std::uint64_t calls_in_a_row = 8;

  bool is_kernel() const {
    return task_.variant == DeviceVariant::cast || task_.variant == DeviceVariant::add;
  }
  bool ends_on_host() const {
    return task_.variant == DeviceVariant::to_host || task_.variant == DeviceVariant::staged_out;
  }
  compute::Arithmetic arithmetic() const;
  compute::DeviceStream stream() const;
  void start();
  void stage(std::uint64_t messages);
  void poison_target();
  std::uint64_t count_wrong();

  void send_piece(std::size_t slot, compute::Staging::Bytes piece) override;
  bool has_sent(std::size_t /*slot*/) override { return true; }
  void expect_piece(compute::Staging::Bytes room) override;
  bool take_arrival() override { return true; }

  DeviceTask task_;
  DeviceArrays& arrays_;
  std::size_t bytes_;
  std::size_t count_;
  std::size_t source_bytes_;
  std::size_t target_bytes_;
  compute::DeviceQueue queue_;
  compute::Staging staging_;
  std::optional<std::size_t> carried_;  // bytes so far; the wire carries data only in a run that is checked
};

}  // namespace fabmark::bench
