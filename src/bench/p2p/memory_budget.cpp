#include "bench/p2p/memory_budget.hpp"

#include <sys/resource.h>

#include <algorithm>
#include <utility>

#include "util/units.hpp"

namespace fabmark::bench {

std::uint64_t MemoryBudget::used() const { return std::max(resident_memory(), at_start_) - at_start_; }

void MemoryBudget::require(std::uint64_t more) const {
  if (const std::uint64_t needed = used() + more; limit_ && needed > *limit_) {
    fail<OutOfMemory>(
        "the {}'s buffers and its provider need at least {}, and its --max-memory is {}. Raise that, or "
        "choose smaller sizes, fewer streams or another provider",
        name_of(side_), format_bytes_rounded(needed), format_bytes_rounded(*limit_));
  }
}

Hook MemoryBudget::enforce(bootstrap::SocketBootstrap& bootstrap, Watchdog& watchdog) const {
  return watchdog.on_tick([this, &bootstrap, faults = 0L]() mutable {
    // A process grows only by page faults. Counting them disturbs a timed loop less than reading /proc.
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    try {
      if (std::exchange(faults, usage.ru_minflt) != usage.ru_minflt) require(0);
    } catch (const OutOfMemory& error) {
      bootstrap.abort(error);
    }
  });
}

}  // namespace fabmark::bench
