#pragma once

#include <array>

namespace fabmark::pmpi {

/// Why a call is passed on to MPI. A call that is taken has `none`.
enum class Reason {
  none,
  turned_off,
  gpu,
  failure,
  communicator,
  arithmetic,
  length,
  table,
  too_short,
  threads,
  between_nodes,
  too_many_networks,
  too_rare,
  mpi_is_faster,
};

/// As the report gives them.
constexpr auto names_of(Reason) {
  return std::array{
      "none",
      "FABMARK_MPI_TAKE is none",
      "a GPU's driver is loaded, so buffers may be in device memory",
      "setting up has failed",
      "the communicator has one rank, two groups or ranks of another job",
      "the library has no such operation for this datatype",
      "the data is empty, over 2 GiB or of an odd length, or an argument is wrong",
      "the tuning table says take=no",
      "the data is too short to gain",
      "with MPI_THREAD_MULTIPLE, only long data repays a communicator other than MPI_COMM_WORLD",
      "between nodes, a reduction that may differ from MPI's needs take=yes in the tuning table",
      "too many communicators have a network endpoint already",
      "the call had not yet come often enough to repay its set-up",
      "MPI was as fast, or was being timed"};
}

/// What became of one of the program's calls.
struct Outcome {
  Reason reason;
  int status;  ///< for the program
};

}  // namespace fabmark::pmpi
