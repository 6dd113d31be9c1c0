// Preloaded, it fails the non-blocking collectives of zero bytes that never complete under UCC.
#include <mpi.h>

extern "C" {

int MPI_Iallgather(const void* in, int in_count, MPI_Datatype in_type, void* out, int count,
                   MPI_Datatype type, MPI_Comm ranks, MPI_Request* request) {
  return count == 0 ? MPI_ERR_COUNT
                    : PMPI_Iallgather(in, in_count, in_type, out, count, type, ranks, request);
}

int MPI_Ibcast(void* data, int count, MPI_Datatype type, int root, MPI_Comm ranks, MPI_Request* request) {
  return count == 0 ? MPI_ERR_COUNT : PMPI_Ibcast(data, count, type, root, ranks, request);
}
}
