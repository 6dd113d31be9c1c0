#include "util/deadline.hpp"

#include <utility>

namespace fabmark {
inline namespace util {

bool Deadline::expired() {
  using namespace std::chrono_literals;
  const Clock::time_point now = Clock::now();
  // A longer gap between two looks means that this process was stopped, as by Ctrl-Z, and the peer with it.
  const Duration passed = std::min<Duration>(now - std::exchange(last_look_, now), 250ms);
  silence_ = std::exchange(started_, true) ? silence_ + passed : 0s;
  // Yield after 200 us: with more processes than cores, the peer cannot answer until we do.
  if (silence_ > 200us) sched_yield();
  return silence_ >= timeout_;
}

}  // namespace util
}  // namespace fabmark
