#pragma once

#include <cstddef>

#include "compute/cpu/arithmetic.hpp"

namespace fabmark::compute {

/// Stores `count` results to `first` and, unless it is null, to `second`. With `streaming` the stores are
/// non-temporal: both targets must then start a cache line, and fence_streaming_stores() must follow.
using Loop = void (*)(const std::byte* left, const std::byte* right, std::byte* first, std::byte* second,
                      std::size_t count, bool streaming);

/// The loop for the best instruction set of this CPU. Only `cast` and `sum` can change the type.
Loop choose_loop(LoopKind operation, DataType from, DataType to);

/// The same for a copy whose `count` is in bytes.
Loop choose_byte_loop();

void fence_streaming_stores();

}  // namespace fabmark::compute
