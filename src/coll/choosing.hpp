#pragma once

#include <functional>

#include "coll/request/request.hpp"
#include "fabmark/communicator.hpp"
#include "util/clock.hpp"

namespace fabmark::coll {

/// Gives the time of one run of a plan on this rank. Tests put made-up times in place of `measured`.
using TimeFilter = std::function<Duration(const Plan& plan, Duration measured)>;

/// All ranks together, and all get the same. The choices that the request and the communicator fix and, for
/// `hybrid` on one node, the fastest of those that are open. They are timed on buffers of the library's own,
/// once for each PlanClass.
Choices choices_for(const Communicator& communicator, const Request& request, const Problem& problem,
                    const TimeFilter& filter = {});

/// All ranks together, and all get the same. Whether `hybrid`, rebound for each run, is faster than the MPI
/// library's own collective, on buffers of the library's own. True where that cannot be timed.
bool beats_mpi(const Communicator& communicator, const Request& request, const Problem& problem);

}  // namespace fabmark::coll
