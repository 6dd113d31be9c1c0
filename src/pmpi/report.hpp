#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "coll/request/problem.hpp"
#include "pmpi/reason.hpp"

namespace fabmark::pmpi {

/// "MPI_Bcast" for a broadcast.
const char* function_of(coll::Collective collective);

/// Counts the calls for FABMARK_MPI_REPORT.
class Report {
 public:
  void count(coll::Collective collective, Reason reason) {
    calls_[static_cast<std::size_t>(collective)][static_cast<std::size_t>(reason)].fetch_add(
        1, std::memory_order_relaxed);
  }

  /// To standard error.
  void print() const;

 private:
  using ByReason = std::array<std::atomic<std::uint64_t>, names_of(Reason{}).size()>;

  std::array<ByReason, names_of(coll::Collective{}).size()> calls_{};
};

}  // namespace fabmark::pmpi
