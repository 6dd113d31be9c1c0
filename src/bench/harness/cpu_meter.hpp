#pragma once

#include <sys/types.h>

#include <vector>

#include "util/clock.hpp"

namespace fabmark::bench {

/// Measures how busy all threads of this process keep the processors, from its construction on.
class CpuMeter {
 public:
  CpuMeter();

  /// 1 if one core was busy all the time.
  double busy_cores() const;

 private:
  Duration cpu_time() const;

  std::vector<pid_t> other_threads_;
  Clock::time_point start_;
  Duration cpu_at_start_;
};

/// Returns once this process's other threads rest, or after 30 ms. OpenMP's keep spinning for milliseconds
/// after their last task, which would be charged to whatever is measured next.
void await_idle_threads();

}  // namespace fabmark::bench
