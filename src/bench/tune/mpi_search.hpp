#pragma once

#include <optional>

#include "bench/tune/comparer.hpp"
#include "bench/tune/findings.hpp"
#include "coll/backends/mpi_algorithms.hpp"

namespace fabmark::bench {

/// The fastest of the algorithms that a rule may name, if it is clearly faster than Open MPI's own choice. A
/// rule knows nothing of buffers, so the winner must also be no slower in place or on huge pages.
std::optional<Winner<coll::MpiAlgorithm>> search_mpi(Comparer& comparer, const CollectiveOptions& options,
                                                     const SizeClass& sizes);

}  // namespace fabmark::bench
