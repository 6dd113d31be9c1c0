#pragma once

#include <string>
#include <vector>

#include "bootstrap/mpi_bootstrap.hpp"
#include "coll/request/problem.hpp"

// Choosing among Open MPI's own algorithms, which are those of its `tuned` component, through MPI_T.
namespace fabmark::coll {

struct MpiAlgorithm {
  int number = 0;  ///< as in coll_tuned_*_algorithm. With 0, the component chooses
  std::string name = "default";
  int fanout = 0;
  int segment_bytes = 0;

  /// As rows name it: "4:ring", or with segments "3:pipeline/128k".
  std::string text() const;
  bool is_named(std::string_view given) const {
    return given == std::to_string(number) || given == name || given == text();
  }
  bool operator==(const MpiAlgorithm&) const = default;
};

/// How Open MPI names a collective in its variables, and numbers it in a rules file.
struct MpiCollective {
  std::string_view name;
  int number;
};

MpiCollective mpi_collective_of(Collective collective);

/// Call before MPI_Init, after which Open MPI cannot be made to accept a choice.
void allow_choosing_mpi_algorithms();

/// Those that work on this many ranks, by number, from 0 on. Throws a UsageError that says why if the MPI
/// library offers no choice.
std::vector<MpiAlgorithm> mpi_algorithms_of(Collective collective, int ranks);

/// `asked`, or the algorithm to which Open MPI would pass this problem on without a word.
MpiAlgorithm mpi_algorithm_that_runs(const MpiAlgorithm& asked, const Problem& problem, int ranks);

/// All ranks together. A duplicate of the bootstrap's communicator, on which the collective's blocking call
/// runs this algorithm. The caller frees it.
MPI_Comm communicator_with(const MpiAlgorithm& algorithm, Collective collective,
                           bootstrap::MpiBootstrap& bootstrap);

}  // namespace fabmark::coll
