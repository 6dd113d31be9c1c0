#pragma once

#include <mpi.h>

#include "fabmark/layout.hpp"

namespace fabmark {

/// The layout of an MPI datatype, which need not be committed. Throws a UsageError unless all its data has
/// one of fabmark's element types, lies at whole elements, and does not overlap.
Layout layout_of(MPI_Datatype datatype);

}  // namespace fabmark
