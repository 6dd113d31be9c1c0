#pragma once

#include "coll/backends/backend.hpp"
#include "coll/backends/mpi_algorithms.hpp"

namespace fabmark::coll {

/// What the `mpi` back end makes for a plan.
class MpiInstance : public BackendInstance {
 public:
  /// All ranks together, at most once. From now on a blocking run takes one of mpi_algorithms_of(), and not
  /// the MPI library's choice. Returns the one that really runs.
  virtual MpiAlgorithm choose(const MpiAlgorithm& algorithm) = 0;
};

/// The two halves of the `mpi` back end. Unlike a whole one, they do not talk to other ranks as they set up.
std::unique_ptr<MpiInstance> make_mpi_on_host(const BackendInputs& inputs);
std::unique_ptr<MpiInstance> make_mpi_on_device(const BackendInputs& inputs);

}  // namespace fabmark::coll
