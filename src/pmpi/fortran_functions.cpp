// Open MPI's Fortran functions call PMPI_, and so would pass the library by. These call the C functions, as
// those of MPICH and its relatives do, except for the barrier of mpi_f08. mpif.h and `use mpi` have one set
// of names. Those of mpi_f08 take the same arguments, as its handles are structures of one integer.
#include <mpi.h>

namespace {

using Integer = const MPI_Fint*;

/// In mpi_f08, `error` is optional.
void set_error(MPI_Fint* error, int status) {
  if (error != nullptr) *error = status;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): Fortran's names
extern "C" {

void mpi_barrier_f08_(Integer comm, MPI_Fint* error) { set_error(error, MPI_Barrier(PMPI_Comm_f2c(*comm))); }

#ifdef OPEN_MPI

// In Fortran, MPI_IN_PLACE and MPI_BOTTOM are variables in these common blocks.
[[gnu::weak]] extern int mpi_fortran_in_place_;
[[gnu::weak]] extern int mpi_fortran_bottom_;

static void* in_c(void* buffer) {
  if (buffer == &mpi_fortran_bottom_) return MPI_BOTTOM;
  return buffer == &mpi_fortran_in_place_ ? MPI_IN_PLACE : buffer;
}

void mpi_allreduce_f08_(void* send, void* receive, Integer count, Integer type, Integer op, Integer comm,
                        MPI_Fint* error) {
  set_error(error, MPI_Allreduce(in_c(send), in_c(receive), *count, PMPI_Type_f2c(*type), PMPI_Op_f2c(*op),
                                 PMPI_Comm_f2c(*comm)));
}

void mpi_reduce_f08_(void* send, void* receive, Integer count, Integer type, Integer op, Integer root,
                     Integer comm, MPI_Fint* error) {
  set_error(error, MPI_Reduce(in_c(send), in_c(receive), *count, PMPI_Type_f2c(*type), PMPI_Op_f2c(*op),
                              *root, PMPI_Comm_f2c(*comm)));
}

void mpi_reduce_scatter_block_f08_(void* send, void* receive, Integer count, Integer type, Integer op,
                                   Integer comm, MPI_Fint* error) {
  set_error(error, MPI_Reduce_scatter_block(in_c(send), in_c(receive), *count, PMPI_Type_f2c(*type),
                                            PMPI_Op_f2c(*op), PMPI_Comm_f2c(*comm)));
}

void mpi_allgather_f08_(void* send, Integer send_count, Integer send_type, void* receive, Integer count,
                        Integer type, Integer comm, MPI_Fint* error) {
  set_error(error, MPI_Allgather(in_c(send), *send_count, PMPI_Type_f2c(*send_type), in_c(receive), *count,
                                 PMPI_Type_f2c(*type), PMPI_Comm_f2c(*comm)));
}

void mpi_alltoall_f08_(void* send, Integer send_count, Integer send_type, void* receive, Integer count,
                       Integer type, Integer comm, MPI_Fint* error) {
  set_error(error, MPI_Alltoall(in_c(send), *send_count, PMPI_Type_f2c(*send_type), in_c(receive), *count,
                                PMPI_Type_f2c(*type), PMPI_Comm_f2c(*comm)));
}

void mpi_bcast_f08_(void* data, Integer count, Integer type, Integer root, Integer comm, MPI_Fint* error) {
  set_error(error, MPI_Bcast(in_c(data), *count, PMPI_Type_f2c(*type), *root, PMPI_Comm_f2c(*comm)));
}

[[gnu::alias("mpi_barrier_f08_")]] decltype(mpi_barrier_f08_) mpi_barrier_;
[[gnu::alias("mpi_allreduce_f08_")]] decltype(mpi_allreduce_f08_) mpi_allreduce_;
[[gnu::alias("mpi_reduce_f08_")]] decltype(mpi_reduce_f08_) mpi_reduce_;
[[gnu::alias(
    "mpi_reduce_scatter_block_f08_")]] decltype(mpi_reduce_scatter_block_f08_) mpi_reduce_scatter_block_;
[[gnu::alias("mpi_allgather_f08_")]] decltype(mpi_allgather_f08_) mpi_allgather_;
[[gnu::alias("mpi_alltoall_f08_")]] decltype(mpi_alltoall_f08_) mpi_alltoall_;
[[gnu::alias("mpi_bcast_f08_")]] decltype(mpi_bcast_f08_) mpi_bcast_;

#endif
}
// NOLINTEND(readability-identifier-naming)
