#include "util/deadline.hpp"

#include <algorithm>

#include "util/traffic.hpp"

namespace fabmark::inline util {

bool Deadline::expired() {
  using namespace std::chrono_literals;
  const Clock::time_point now = Clock::now();
  if (!started_) {
    started_ = true;
    last_motion_ = last_look_ = now;
    return false;
  }
  // The peer may be waiting for this very core.
  if (now - last_motion_ > 200us) sched_yield();

  if (now - last_look_ >= std::min<Duration>(timeout_ / 8, 100ms)) {
    last_look_ = now;
    if (const std::uint64_t moved = tcp_bytes_moved(); moved != bytes_moved_) {
      bytes_moved_ = moved;
      last_motion_ = now;
    }
    return now - last_motion_ >= timeout_;
  }
  return false;
}

}  // namespace fabmark::inline util
