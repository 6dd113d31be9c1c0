#pragma once

#include "bench/coll/sweep.hpp"

namespace fabmark::bench {

/// The row of the overlapped run, with the medians of computing alone and of communicating alone.
Result overlap_row(const Result& computing, const Result& communicating, Result both);

/// As run_collective(), with the options that measure how much of the collective is hidden behind the
/// caller's own computation. Each back end then runs the computation alone, the communication alone, and both
/// together: each tile is committed as it is computed.
ExitStatus run_overlappable(CommandLine& command_line, CollectiveOptions& options,
                            const std::function<void(Scenario&)>& describe);

}  // namespace fabmark::bench
