#pragma once

#include <sched.h>

#include <cstdint>

#include "util/clock.hpp"

namespace fabmark::inline util {

/// Bounds one polling loop. Making one costs nothing, and the clock is read only after many empty polls.
///
///     for (Deadline deadline(timeout, yield); !done();) {
///       if (poll()) deadline.restart();
///       else if (deadline.idle()) fail<FabricError>(...);
///     }
///
/// The timeout is for silence: it starts again while the process's TCP connections are moving data.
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
  Clock::time_point last_motion_;
  Clock::time_point last_look_;
  std::uint64_t bytes_moved_ = 0;
};

}  // namespace fabmark::inline util
