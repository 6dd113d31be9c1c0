#pragma once

#include <mpi.h>

#include <vector>

#include "coll/request/request.hpp"

namespace fabmark::coll {

/// Throws a UsageError if MPI's `int` cannot hold it.
int mpi_count(std::size_t count);

/// Throws a UsageError if the MPI library has no such calls.
void require_mpi_call(MpiCall call);

/// The arguments of one of MPI's collectives.
struct MpiArguments {
  /// Of blocks of uneven lengths, by rank.
  struct Blocks {
    std::vector<int> counts;
    std::vector<int> offsets;
  };

  Collective collective;
  const void* send;  ///< or MPI_IN_PLACE, as is `receive` in a scatter
  void* receive;
  int count;  ///< of this rank's block
  MPI_Datatype type;
  MPI_Op op;
  int root;
  MPI_Comm comm;
  MPI_Datatype tile_type = MPI_DATATYPE_NULL;  ///< if the call moves one tile: its place in a block
  const Blocks* sent = nullptr;                ///< both are null if all blocks are of one length
  const Blocks* received = nullptr;
};

/// A blocking call does not use `request`, and a persistent one only makes it.
void call_mpi(MpiCall call, const MpiArguments& arguments, MPI_Request* request);

}  // namespace fabmark::coll
