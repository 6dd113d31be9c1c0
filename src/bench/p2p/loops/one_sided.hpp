#pragma once

#include "bench/p2p/loops/loop.hpp"

namespace fabmark::bench {

/// Slots that each atomic operation needs at its origin: operand, compare and result.
inline constexpr std::uint64_t atomic_buffers = 3;

/// The patterns whose own completions prove delivery: reads, confirmed writes and atomics.
std::unique_ptr<Loop> make_one_sided_loop(Channel& channel);

}  // namespace fabmark::bench
