#include "compute/device/device.hpp"

#include <dlfcn.h>

#include <algorithm>

namespace fabmark::compute {

std::unique_ptr<Device> open_device(const DeviceOptions& options, int local_rank) {
  // Tests preload a stand-in, whose rows carry its own name in place of "cuda".
  const auto* stand_in = static_cast<const Driver*>(dlsym(RTLD_DEFAULT, "fabmark_stand_in_driver"));
  const Driver& driver = stand_in != nullptr ? *stand_in : cuda_driver;
  const int count = driver.count_devices();
  if (options.ordinal >= count)
    fail<UsageError>("--device: there is no device {}, only 0 to {}", *options.ordinal, count - 1);
  return driver.open(options.ordinal.value_or(local_rank % count));
}

void require_device_types(DataType from, DataType to) {
  for (const DataType type : {from, to}) {
    if (!device_has(type))
      fail<UsageError>("--memory cuda has kernels for fp32, fp16 and bf16, not {}", name_of(type));
  }
}

std::string label_of(const Device& device) {
  const Device::Identity& identity = device.identity();
  return fmt::format("{} ({} device {})", identity.model, identity.kind, identity.ordinal);
}

void launch(Device& device, const Arithmetic& arithmetic, const std::byte* left, const std::byte* right,
            std::span<std::byte* const> targets, std::size_t count, std::span<std::byte* const> further) {
  KernelArguments arguments{arithmetic, left, right, count};
  arguments.further_count = further.size();
  std::ranges::copy(further, arguments.further);
  for (auto rest = targets; count > 0 && !rest.empty(); rest = rest.subspan(arguments.target_count)) {
    arguments.target_count = std::min(rest.size(), KernelArguments::most_targets);
    std::copy_n(rest.begin(), arguments.target_count, arguments.targets);
    device.launch(arguments);
    // In place, the operands are gone by now. Further targets get a copy of the first.
    arguments.arithmetic = {ElementOp::cast, arithmetic.to, arithmetic.to};
    arguments.left = targets[0];
    arguments.further_count = 0;
  }
}

}  // namespace fabmark::compute
