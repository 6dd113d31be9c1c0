#pragma once

#include "coll/backends/backend.hpp"

namespace fabmark::coll {

/// The two halves of the `mpi` back end. Unlike a whole one, they do not talk to other ranks as they set up.
BackendFactory make_mpi_on_host, make_mpi_on_device;

}  // namespace fabmark::coll
