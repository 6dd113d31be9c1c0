// Stands in for a profiler that is preloaded beside libfabmark-mpi.so.
#include <mpi.h>

#include <cstdio>

namespace {
int starts = 0;
int broadcasts = 0;
}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): each MPI library has its own names
int MPI_Init_thread(int* argc, char*** argv, int required, int* provided) {
  ++starts;
  return PMPI_Init_thread(argc, argv, required, provided);
}

int MPI_Bcast(void* data, int count, MPI_Datatype type, int root, MPI_Comm comm) {
  ++broadcasts;
  return PMPI_Bcast(data, count, type, root, comm);
}

int MPI_Finalize() {
  std::fprintf(stderr, "tool: %d start, %d broadcast\n", starts, broadcasts);
  return PMPI_Finalize();
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
