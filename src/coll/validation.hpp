#pragma once

#include "bootstrap/mpi_bootstrap.hpp"
#include "coll/request/request.hpp"

namespace fabmark::coll {

/// All ranks together. Checks each rank's request, and that they agree. The result's tile is the whole block.
Problem validate(Request& request, bootstrap::MpiBootstrap& bootstrap);

}  // namespace fabmark::coll
