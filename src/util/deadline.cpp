#include "util/deadline.hpp"

#include <utility>

namespace fabmark::inline util {

bool Deadline::expired() {
  using namespace std::chrono_literals;
  const Clock::time_point now = Clock::now();
  const Duration passed = now - std::exchange(last_look_, now);
  silence_ = std::exchange(started_, true) ? silence_ + passed : 0s;
  // Yield after 200 us: with more processes than cores, the peer cannot answer until we do.
  if (silence_ > 200us) sched_yield();
  return silence_ >= timeout_;
}

}  // namespace fabmark::inline util
