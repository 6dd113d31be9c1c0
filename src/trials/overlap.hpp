#pragma once

#include <optional>

#include "trials/sweep.hpp"

namespace fabmark {

/// Measures how much of an all-gather-add is hidden behind the caller's own computation. Each back end runs
/// the computation alone, the communication alone, and both together: each tile is committed as it is
/// computed. Without `microseconds_per_tile`, the computation takes as long as the first back end's
/// communication.
Procedure overlapped(std::optional<double> microseconds_per_tile);

}  // namespace fabmark
