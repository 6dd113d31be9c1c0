#pragma once

#include <string>
#include <vector>

#include "bench/tune/comparer.hpp"
#include "bench/tune/findings.hpp"
#include "coll/backends/mpi_algorithms.hpp"

namespace fabmark::bench {

/// The fastest of Open MPI's algorithms, if it is clearly faster than the one that its `tuned` component
/// chooses. A rule knows nothing of buffers, so the winner must also be no slower in place or on huge pages.
std::optional<Winner<coll::MpiAlgorithm>> search_mpi(Comparer& comparer, const CollectiveOptions& options,
                                                     const SizeClass& sizes);

struct MpiWinners {
  coll::Collective collective;
  std::vector<Winner<coll::MpiAlgorithm>> ranges;
};

/// The text for coll_tuned_dynamic_rules_filename, in the format that Open MPI 4 and 5 share. It changes
/// nothing for communicators of other sizes than `ranks`.
std::string mpi_rules_text(const std::vector<MpiWinners>& all, int ranks);

}  // namespace fabmark::bench
