#pragma once

#include <cstddef>

#include "fabmark/copy.hpp"
#include "kernels/threads.hpp"

namespace fabmark {

/// The public routine, for a caller that has its own threshold or shares its cores.
void* parallel_copy(void* to, const void* from, std::size_t bytes, const Threads& threads);

/// Whether a target of this size is better stored past the cache.
bool worth_streaming(std::size_t bytes);

}  // namespace fabmark
