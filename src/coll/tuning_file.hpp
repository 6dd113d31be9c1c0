#pragma once

#include "coll/runtime/context.hpp"

namespace fabmark::coll {

inline constexpr const char* tuning_variable = "FABMARK_TUNING";

/// All ranks together. Fills in what a hybrid plan's request leaves open, from the table that FABMARK_TUNING
/// names. A communicator's first such plan reads the file, and all ranks get a UsageError unless all have the
/// same table and it is for their topology.
void apply_tuning_table(Context& context, Request& request, const Problem& problem);

}  // namespace fabmark::coll
