#pragma once

#include <optional>

#include "bench/coll/sweep.hpp"

namespace fabmark::bench {

enum class ComputeKind {
  work,  ///< a fixed amount of arithmetic, which the network stack delays when it uses the core
  time,  ///< a fixed time in which the caller is busy, as when it waits for an accelerator
};

constexpr auto names_of(ComputeKind) { return std::array{"work", "time"}; }

struct Computation {
  ComputeKind kind = ComputeKind::work;
  std::optional<double> microseconds;  ///< for each tile; by default the first back end's transfer time
};

/// The row of the overlapped run, with the medians of computing alone and of communicating alone.
Result overlap_row(const Result& computing, const Result& communicating, Result both);

/// Measures how much of an all-gather-add is hidden behind the caller's own computation. Each back end runs
/// the computation alone, the communication alone, and both together: each tile is committed as it is
/// computed.
TimingMethod overlapped(const Computation& computation);

}  // namespace fabmark::bench
