#pragma once

#include <cstddef>

namespace fabmark::stand_in {

/// What is behind a device address. It crosses a C interface, so it has no initialisers.
struct Located {
  std::byte* backing;  ///< where the host can reach it; null for any other address
  std::size_t room;    ///< up to the end of its allocation
  int device;
};

}  // namespace fabmark::stand_in

extern "C" fabmark::stand_in::Located fabmark_stand_in_locate(const void* address) noexcept;
