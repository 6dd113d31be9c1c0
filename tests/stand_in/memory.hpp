#pragma once

#include <cstdint>

#include "compute/device/device.hpp"

// The stand-in's memory, which all devices of a process share as they share its addresses.
namespace fabmark::stand_in {

using namespace compute;

void demand(bool kept, const char* rule);
std::uint64_t setting(const char* name, std::uint64_t otherwise);

Allocation allocate_on(int device, std::size_t bytes);
Allocation allocate_pinned(std::size_t bytes);
Device::IpcHandle handle_for(const std::byte* base);
std::shared_ptr<std::byte> map_on(int device, const Device::IpcHandle& handle);

/// Where the host can reach a range, which must lie in one allocation on a device or, if allowed, a pinned
/// one.
std::byte* backing_of(const std::byte* first, std::size_t bytes, bool may_be_pinned);

}  // namespace fabmark::stand_in
