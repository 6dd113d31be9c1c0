#pragma once

#include <ctime>

#include "util/clock.hpp"

namespace fabmark::bench {

/// Measures how busy all threads of this process keep the processors, from its construction on.
class CpuMeter {
 public:
  /// 1 if one core was busy all the time.
  double busy_cores() const {
    const Duration used = cpu_time() - cpu_at_start_;
    return in_seconds(used) / in_seconds(Clock::now() - start_);
  }

 private:
  static Duration cpu_time() {
    timespec time{};
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
    return std::chrono::seconds(time.tv_sec) + Duration(time.tv_nsec);
  }

  Clock::time_point start_ = Clock::now();
  Duration cpu_at_start_ = cpu_time();
};

}  // namespace fabmark::bench
