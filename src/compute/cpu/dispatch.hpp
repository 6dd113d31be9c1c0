#pragma once

#include <cstddef>

#include "fabmark/types.hpp"

namespace fabmark::compute {

enum class ElementOp { cast, sum, prod, min, max };

/// What a kernel computes. Only `cast` and `sum` can change the type.
struct Arithmetic {
  ElementOp operation;
  DataType from;
  DataType to;
};

/// Stores `count` results to `first` and, unless it is null, to `second`. With `streaming` the stores are
/// non-temporal: both targets must then start a cache line, and fence_streaming_stores() must follow.
using KernelFunction = void (*)(const std::byte* left, const std::byte* right, std::byte* first,
                                std::byte* second, std::size_t count, bool streaming);

/// The function for the best instruction set of this CPU.
KernelFunction choose_function(ElementOp operation, DataType from, DataType to);

/// The same for a copy whose `count` is in bytes.
KernelFunction choose_byte_copy();

/// On x86 a release does not order non-temporal stores, so the thread that made them calls this before any
/// flag announces them. NEON's kernels use ordinary stores, and there it does nothing.
void fence_streaming_stores();

}  // namespace fabmark::compute
