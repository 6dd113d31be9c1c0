#pragma once

#include <mpi.h>

#include <string_view>
#include <vector>

namespace fabmark::pmpi {

inline constexpr const char* timeout_variable = "FABMARK_MPI_TIMEOUT";

/// An environment variable's value without the blanks around it, or nothing.
std::string_view setting(const char* variable);

/// All ranks together, just after MPI has started. Returns a duplicate of MPI_COMM_WORLD. If the rank before
/// this one does not come, it ends the job with the `advice`.
MPI_Comm meet_all_ranks(std::string_view advice);

/// The ranks of `comm` in MPI_COMM_WORLD. It is empty, on all of them, for an intercommunicator or if they
/// are of several jobs.
std::vector<int> members_of(MPI_Comm comm);

}  // namespace fabmark::pmpi
