#pragma once

#include <sched.h>

#include <algorithm>
#include <cstdint>

#include "util/clock.hpp"

namespace fabmark {
inline namespace util {

/// Bounds the silence in one polling loop. Making one costs nothing, and the clock is read only after many
/// empty polls.
///
///     for (Deadline deadline(timeout, yield); !done();) {
///       if (poll()) deadline.restart();
///       else if (deadline.idle()) fail<FabricError>(...);
///     }
class Deadline {
 public:
  /// With `yield`, every empty poll gives the core away. Without it, only a long wait does now and then.
  explicit Deadline(Duration timeout, bool yield = false) : timeout_(timeout), yield_(yield) {}

  /// Call after a poll that found nothing. True once the wait has been silent for the whole timeout.
  [[nodiscard]] bool idle() {
    if (yield_) sched_yield();
    return ++empty_polls_ % (yield_ ? yields_per_look : spins_per_look) == 0 && expired();
  }

  /// As idle(), for a loop whose polls block for a while.
  [[nodiscard]] bool expired();

  /// Resets the silence to `quiet_time`, the time since data last moved without a completion. True if the
  /// deadline has then not expired.
  [[nodiscard]] bool extend(Duration quiet_time) {
    silence_ = std::min(silence_, quiet_time);
    return silence_ < timeout_;
  }

  void restart() {
    empty_polls_ = 0;
    started_ = false;
  }

 private:
  static constexpr std::uint32_t spins_per_look = 2048;
  static constexpr std::uint32_t yields_per_look = 16;

  Duration timeout_;
  bool yield_;
  bool started_ = false;
  std::uint32_t empty_polls_ = 0;
  Clock::time_point last_look_;
  Duration silence_{};
};

}  // namespace util
}  // namespace fabmark
