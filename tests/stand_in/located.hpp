#pragma once

#include <cstddef>

namespace fabmark::stand_in {

/// What is behind a device address.
struct Located {
  std::byte* backing = nullptr;  ///< where the host can reach it; null for any other address
  std::size_t room = 0;          ///< up to the end of its allocation
  int device = -1;
};

}  // namespace fabmark::stand_in

extern "C" fabmark::stand_in::Located fabmark_stand_in_locate(const void* address) noexcept;
