#pragma once

#include "bench/coll/scenario.hpp"

namespace fabmark::bench {

/// Adds a row for the fastest of the PlainLoops, as a limit for a `hybrid` plan on one node. Of a scenario's
/// several such plans, only the last gets one.
void add_roofline(Scenario& scenario, const BackendPlan& hybrid, Point& point);

}  // namespace fabmark::bench
