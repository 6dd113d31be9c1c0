#pragma once

#include <cstddef>
#include <span>

#include "fabmark/types.hpp"

namespace fabmark {

/// As memcpy. From FABMARK_PARALLEL_COPY_SIZE bytes on, threads share the work, on the cores that this
/// process is bound to. The first call reads that variable, and throws a UsageError if it is not a size.
void* parallel_copy(void* to, const void* from, std::size_t bytes);

/// The same, casting each element if the types differ, to nearest even. Throws a UsageError unless both sides
/// hold the same whole number of elements.
void parallel_copy(std::span<std::byte> to, DataType to_type, std::span<const std::byte> from,
                   DataType from_type);

}  // namespace fabmark
