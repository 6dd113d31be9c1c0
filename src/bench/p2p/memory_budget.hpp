#pragma once

#include <cstdint>
#include <optional>

#include "bench/p2p/loops/config.hpp"
#include "bootstrap/socket_bootstrap.hpp"
#include "util/memory.hpp"

namespace fabmark::bench {

/// One side's --max-memory. libfabric does not say how much memory a provider takes, so what counts is how
/// much the process has grown since this object was made.
class MemoryBudget {
 public:
  MemoryBudget(Side side, std::optional<std::uint64_t> limit) : side_(side), limit_(limit) {}

  std::uint64_t used() const;

  /// Throws OutOfMemory unless `more` bytes fit beside those that are used.
  void require(std::uint64_t more) const;

  /// Ends the run, and tells the peer why, if it outgrows the limit. A provider may allocate at any time, for
  /// example for messages that arrive before their receives.
  Hook enforce(bootstrap::SocketBootstrap& bootstrap, Watchdog& watchdog) const;

 private:
  Side side_;
  std::optional<std::uint64_t> limit_;
  std::uint64_t at_start_ = resident_memory();
};

}  // namespace fabmark::bench
