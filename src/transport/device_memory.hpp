#pragma once

#include <optional>
#include <span>

#include "transport/provider.hpp"

namespace fabmark::transport {

/// The same provider on the same interface with FI_HMEM, if it grants that and can register `sample`, which
/// is on CUDA device `device`. Providers grant FI_HMEM even in a libfabric that was built without CUDA.
std::optional<Provider> with_device_memory(const Provider& provider, std::span<const std::byte> sample,
                                           int device);

/// As fi_mr_reg, for memory on a CUDA device.
int register_on_device(fid_domain* domain, std::span<const std::byte> memory, int device,
                       std::uint64_t rights, std::uint64_t key, fid_mr** region);

}  // namespace fabmark::transport
