#pragma once

#include <string>

#include "bench/launch/job.hpp"

namespace fabmark::bench {

/// All ranks together. A collective gives each rail an equal share, so the slowest sets its pace. If the
/// job's plans use several rails, this briefly streams round the nodes on each. It returns a note on the slow
/// ones, or nothing.
std::string describe_slow_rails(Job& job);

}  // namespace fabmark::bench
