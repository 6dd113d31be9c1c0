! Calls each collective that libfabmark-mpi.so takes, ten times or more, and prints "right". It is compiled for
! mpif.h, and with USE_MPI or USE_MPI_F08 for those modules.
program collectives
#if defined(USE_MPI_F08)
  use mpi_f08
  implicit none
#elif defined(USE_MPI)
  use mpi
  implicit none
#else
  implicit none
  include 'mpif.h'
#endif
  integer, parameter :: n = 6
  integer :: error, rank, ranks, total, i, round
  integer, allocatable :: blocks(:), received(:)
  integer(kind=8) :: largest(n)
  real :: singles(n)
  double precision :: doubles(n)
  complex(kind=8) :: pairs(n)

  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks, error)
  total = ranks * (ranks - 1) / 2
  allocate(blocks(ranks), received(ranks))
  do round = 1, 10
    doubles = rank
    call MPI_Allreduce(MPI_IN_PLACE, doubles, n, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_WORLD, error)
    if (any(doubles /= total) .or. error /= MPI_SUCCESS) error stop 'double precision'
    pairs = cmplx(rank, -round)
    call MPI_Allreduce(MPI_IN_PLACE, pairs, n, MPI_DOUBLE_COMPLEX, MPI_SUM, MPI_COMM_WORLD, error)
    if (any(pairs /= cmplx(total, -round * ranks))) error stop 'complex'
    largest = -rank * 2_8**40
    call MPI_Allreduce(MPI_IN_PLACE, largest, n, MPI_INTEGER8, MPI_MIN, MPI_COMM_WORLD, error)
    if (any(largest /= (1 - ranks) * 2_8**40)) error stop 'integer*8'

    call MPI_Reduce([(real(rank), i = 1, n)], singles, n, MPI_REAL, MPI_MAX, 1, MPI_COMM_WORLD, error)
    call MPI_Bcast(singles, n, MPI_REAL, 1, MPI_COMM_WORLD, error)
    if (any(singles /= ranks - 1)) error stop 'reduce and broadcast'

    blocks = [(100 * rank + i, i = 1, ranks)]
    call MPI_Alltoall(blocks, 1, MPI_INTEGER, received, 1, MPI_INTEGER, MPI_COMM_WORLD, error)
    if (any(received /= [(100 * i + rank + 1, i = 0, ranks - 1)])) error stop 'alltoall'
    call MPI_Reduce_scatter_block(blocks, received, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, error)
    if (received(1) /= 100 * total + ranks * (rank + 1)) error stop 'reduce-scatter'
    call MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, blocks, 1, MPI_INTEGER, MPI_COMM_WORLD, error)
    if (any(blocks /= [(101 * i + 1, i = 0, ranks - 1)])) error stop 'allgather'
#if defined(USE_MPI_F08)
    call MPI_Barrier(MPI_COMM_WORLD)
#else
    call MPI_Barrier(MPI_COMM_WORLD, error)
#endif
  end do
  if (rank == 0) print '(a)', 'right'
  call MPI_Finalize(error)
end program
