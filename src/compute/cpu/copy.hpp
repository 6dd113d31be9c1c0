#pragma once

#include <cstddef>

#include "compute/cpu/threads.hpp"
#include "fabmark/copy.hpp"

namespace fabmark::compute {

void* copy_with_threads(void* to, const void* from, std::size_t bytes, int threads);

/// As the public parallel_copy, for a caller that has its own threshold or shares its cores.
inline void* parallel_copy(void* to, const void* from, std::size_t bytes, const Threads& threads) {
  return threads.share(bytes) ? copy_with_threads(to, from, bytes, threads.count)
                              : std::memcpy(to, from, bytes);
}

/// Whether a target of this size is better stored past the cache.
bool worth_streaming(std::size_t bytes);

}  // namespace fabmark::compute
