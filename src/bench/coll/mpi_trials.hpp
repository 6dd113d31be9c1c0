#pragma once

#include <span>
#include <vector>

#include "bench/coll/scenario.hpp"
#include "coll/backends/mpi_algorithms.hpp"

// Open MPI's own algorithms, side by side.
namespace fabmark::bench {

/// The algorithms that --mpi-algorithm names. Throws a UsageError for one that is not offered.
std::vector<coll::MpiAlgorithm> chosen_mpi_algorithms(const CollectiveOptions& options, int ranks);

/// All ranks together. Also returns the algorithm that really runs, as Open MPI may replace one by another.
std::pair<Plan, coll::MpiAlgorithm> plan_with(const Scenario& scenario, const coll::MpiAlgorithm& algorithm);

/// All ranks together. Adds one trial for each algorithm that really runs, and returns those.
std::vector<coll::MpiAlgorithm> add_mpi_trials(Scenario& scenario, std::span<const coll::MpiAlgorithm> asked,
                                               Point& point);

}  // namespace fabmark::bench
