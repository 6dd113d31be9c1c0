#pragma once

#include <cstdint>
#include <span>

namespace fabmark::inline util {

/// Bytes that this process's TCP connections have received or had acknowledged, apart from those in `except`.
/// A large message on a slow link gives no completion for a long time; this shows that it is still moving.
/// It costs system calls, so ask only once a wait has become long.
std::uint64_t tcp_bytes_moved(std::span<const int> except = {});

}  // namespace fabmark::inline util
