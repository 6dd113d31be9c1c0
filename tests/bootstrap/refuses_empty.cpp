// Preloaded, it fails the non-blocking collectives of zero bytes that never complete under UCC.
#include <mpi.h>

extern "C" {

int MPI_Iallgather(const void* sendbuf, int sendcount, MPI_Datatype sendtype, void* recvbuf, int recvcount,
                   MPI_Datatype recvtype, MPI_Comm comm, MPI_Request* request) {
  if (recvcount == 0) return MPI_ERR_COUNT;
  return PMPI_Iallgather(sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype, comm, request);
}

int MPI_Ibcast(void* buffer, int count, MPI_Datatype datatype, int root, MPI_Comm comm,
               MPI_Request* request) {
  return count == 0 ? MPI_ERR_COUNT : PMPI_Ibcast(buffer, count, datatype, root, comm, request);
}
}
