#pragma once

#include <cstddef>
#include <cstring>
#include <span>

#include "fabmark/types.hpp"

namespace fabmark {

namespace detail {
void* long_copy(void* to, const void* from, std::size_t bytes);
}

/// As memcpy. From FABMARK_PARALLEL_COPY_SIZE bytes on, threads share the work, on the cores that this
/// process is bound to. The first copy of 4 KiB or more reads that variable, and throws a UsageError if it is
/// not a size.
inline void* parallel_copy(void* to, const void* from, std::size_t bytes) {
  // One more call would add a third to the time of a short copy.
  return bytes < 4096 ? std::memcpy(to, from, bytes) : detail::long_copy(to, from, bytes);
}

/// The same, casting each element if the types differ, to nearest even. Throws a UsageError unless both sides
/// hold the same whole number of elements.
void parallel_copy(std::span<std::byte> to, DataType to_type, std::span<const std::byte> from,
                   DataType from_type);

}  // namespace fabmark
