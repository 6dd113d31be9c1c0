#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "compute/cpu/arithmetic.hpp"
#include "fabmark/types.hpp"

namespace fabmark::compute {

/// Which targets of a KernelFunction get non-temporal stores.
enum class Streamed { none, second, all };

/// Stores `count` results to `first` and, unless it is null, to `second`. A streamed target must start a
/// cache line, and fence_streaming_stores() must follow.
using KernelFunction = void (*)(const std::byte* left, const std::byte* right, std::byte* first,
                                std::byte* second, std::size_t count, Streamed streamed);

/// The function for the best instruction set of this CPU.
KernelFunction choose_function(ElementOp operation, DataType from, DataType to);

/// The same for a copy whose `count` is in bytes.
KernelFunction choose_byte_copy();

/// The same for a sum of 8-bit integers, which wraps round. Its `count` is in words of four.
KernelFunction choose_byte_sum();

/// Combines `count` elements of each term, from element `first` on, from left to right. The results of 16-bit
/// elements are fp32, and any others have the terms' type.
using FoldFunction = void (*)(std::span<const std::byte* const> terms, std::size_t first, std::byte* results,
                              std::size_t count);

FoldFunction choose_fold(ElementOp operation, DataType type);

/// The same for choose_byte_sum()'s words.
FoldFunction choose_byte_fold();

/// Loads every byte once, and returns their exclusive or. It stands for a program's use of a result.
std::uint8_t read_all(std::span<const std::byte> bytes);

/// On x86 a release does not order non-temporal stores, so the thread that made them calls this before any
/// flag announces them. NEON's kernels use ordinary stores, and there it does nothing.
void fence_streaming_stores();

}  // namespace fabmark::compute
