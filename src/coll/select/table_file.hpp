#pragma once

#include "bootstrap/mpi_bootstrap.hpp"
#include "coll/select/table.hpp"
#include "topo/topology.hpp"

namespace fabmark::coll {

inline constexpr const char* tuning_variable = "FABMARK_TUNING";

/// All ranks together. The table that FABMARK_TUNING names, or an empty one. Throws a UsageError on all ranks
/// unless all have the same table and it is for their topology.
TuningTable load_tuning_table(bootstrap::MpiBootstrap& bootstrap, const topo::Topology& topology);

}  // namespace fabmark::coll
