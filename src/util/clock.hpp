#pragma once

#include <chrono>

namespace fabmark {
inline namespace util {

using Clock = std::chrono::steady_clock;
using Duration = std::chrono::nanoseconds;

/// Longer than any timeout that a user can give.
inline constexpr Duration longest_timeout = std::chrono::days(366);

constexpr double in_seconds(Duration time) { return std::chrono::duration<double>(time).count(); }
constexpr double in_microseconds(Duration time) {
  return std::chrono::duration<double, std::micro>(time).count();
}

}  // namespace util
}  // namespace fabmark
