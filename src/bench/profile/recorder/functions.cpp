// The functions of MPI that the recorder replaces. Each is defined under its PMPI_ name too, which is what
// MPI's own Fortran functions call.
#include "bench/profile/recorder/intercept.hpp"
#include "pmpi/common/next.hpp"

namespace {

using namespace fabmark::bench;
using enum fabmark::coll::Collective;

template <class... Parameters>
std::tuple<Parameters...> parameters_of(int (*)(Parameters...));

template <class Function, std::size_t Index>
using Parameter = std::tuple_element_t<Index, decltype(parameters_of(std::declval<Function*>()))>;

}  // namespace

// The parameters of a function that takes so many, with the types that mpi.h gives them.
#define PARAMETERS_1(F) Parameter<decltype(F), 0> a0
#define PARAMETERS_2(F) PARAMETERS_1(F), Parameter<decltype(F), 1> a1
#define PARAMETERS_3(F) PARAMETERS_2(F), Parameter<decltype(F), 2> a2
#define PARAMETERS_4(F) PARAMETERS_3(F), Parameter<decltype(F), 3> a3
#define PARAMETERS_5(F) PARAMETERS_4(F), Parameter<decltype(F), 4> a4
#define PARAMETERS_6(F) PARAMETERS_5(F), Parameter<decltype(F), 5> a5
#define PARAMETERS_7(F) PARAMETERS_6(F), Parameter<decltype(F), 6> a6
#define PARAMETERS_8(F) PARAMETERS_7(F), Parameter<decltype(F), 7> a7
#define PARAMETERS_9(F) PARAMETERS_8(F), Parameter<decltype(F), 8> a8
#define PARAMETERS_10(F) PARAMETERS_9(F), Parameter<decltype(F), 9> a9
#define PARAMETERS_11(F) PARAMETERS_10(F), Parameter<decltype(F), 10> a10
#define PARAMETERS_12(F) PARAMETERS_11(F), Parameter<decltype(F), 11> a11
#define ARGUMENTS_1 a0
#define ARGUMENTS_2 ARGUMENTS_1, a1
#define ARGUMENTS_3 ARGUMENTS_2, a2
#define ARGUMENTS_4 ARGUMENTS_3, a3
#define ARGUMENTS_5 ARGUMENTS_4, a4
#define ARGUMENTS_6 ARGUMENTS_5, a5
#define ARGUMENTS_7 ARGUMENTS_6, a6
#define ARGUMENTS_8 ARGUMENTS_7, a7
#define ARGUMENTS_9 ARGUMENTS_8, a8
#define ARGUMENTS_10 ARGUMENTS_9, a9
#define ARGUMENTS_11 ARGUMENTS_10, a10
#define ARGUMENTS_12 ARGUMENTS_11, a11

#define DEFINE(NAME, COUNT, ...) \
  int NAME(PARAMETERS_##COUNT(NAME)) { return __VA_ARGS__(NEXT(NAME), ARGUMENTS_##COUNT); }
#define RECORD(NAME, COUNT, ...) \
  DEFINE(MPI_##NAME, COUNT, __VA_ARGS__) DEFINE(PMPI_##NAME, COUNT, __VA_ARGS__)

// For a function that has a large-count form since MPI 4.
#if MPI_VERSION >= 4
#define RECORD_BOTH(NAME, ...) RECORD(NAME, __VA_ARGS__) RECORD(NAME##_c, __VA_ARGS__)
#else
#define RECORD_BOTH RECORD
#endif

#define COLLECTIVE(NAME, COUNT, NONBLOCKING_NAME, NONBLOCKING_COUNT, KIND, UNEVEN) \
  RECORD_BOTH(NAME, COUNT, collective<KIND, UNEVEN, false>)                        \
  RECORD_BOTH(NONBLOCKING_NAME, NONBLOCKING_COUNT, collective<KIND, UNEVEN, true>)

#define POINT_TO_POINT timed<&Recording::point_to_point>
#define OTHER_COLLECTIVE timed<&Recording::other_collectives>
#define OTHER timed<&Recording::other_calls>

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): each MPI library has its own names
extern "C" {

int MPI_Init(int* argc, char*** argv) {
  return start_recording([=] { return NEXT(MPI_Init)(argc, argv); });
}
int PMPI_Init(int* argc, char*** argv) {
  return start_recording([=] { return NEXT(PMPI_Init)(argc, argv); });
}
int MPI_Init_thread(int* argc, char*** argv, int required, int* provided) {
  return start_recording([=] { return NEXT(MPI_Init_thread)(argc, argv, required, provided); });
}
int PMPI_Init_thread(int* argc, char*** argv, int required, int* provided) {
  return start_recording([=] { return NEXT(PMPI_Init_thread)(argc, argv, required, provided); });
}
int MPI_Finalize() { return end_recording(NEXT(MPI_Finalize)); }
int PMPI_Finalize() { return end_recording(NEXT(PMPI_Finalize)); }

// clang-format off
RECORD(Barrier, 1, collective<barrier, false, false>)
RECORD(Ibarrier, 2, collective<barrier, false, true>)
COLLECTIVE(Bcast, 5, Ibcast, 6, broadcast, false)
COLLECTIVE(Allreduce, 6, Iallreduce, 7, allreduce, false)
COLLECTIVE(Reduce, 7, Ireduce, 8, reduce, false)
COLLECTIVE(Reduce_scatter_block, 6, Ireduce_scatter_block, 7, reduce_scatter, false)
COLLECTIVE(Reduce_scatter, 6, Ireduce_scatter, 7, reduce_scatter, true)
COLLECTIVE(Allgather, 7, Iallgather, 8, allgather, false)
COLLECTIVE(Allgatherv, 8, Iallgatherv, 9, allgather, true)
COLLECTIVE(Gather, 8, Igather, 9, gather, false)
COLLECTIVE(Gatherv, 9, Igatherv, 10, gather, true)
COLLECTIVE(Scatter, 8, Iscatter, 9, scatter, false)
COLLECTIVE(Scatterv, 9, Iscatterv, 10, scatter, true)
COLLECTIVE(Alltoall, 7, Ialltoall, 8, alltoall, false)
COLLECTIVE(Alltoallv, 9, Ialltoallv, 10, alltoall, true)

RECORD_BOTH(Scan, 6, OTHER_COLLECTIVE)
RECORD_BOTH(Exscan, 6, OTHER_COLLECTIVE)
RECORD_BOTH(Alltoallw, 9, OTHER_COLLECTIVE)
RECORD_BOTH(Neighbor_allgather, 7, OTHER_COLLECTIVE)
RECORD_BOTH(Neighbor_allgatherv, 8, OTHER_COLLECTIVE)
RECORD_BOTH(Neighbor_alltoall, 7, OTHER_COLLECTIVE)
RECORD_BOTH(Neighbor_alltoallv, 9, OTHER_COLLECTIVE)
RECORD_BOTH(Neighbor_alltoallw, 9, OTHER_COLLECTIVE)

RECORD_BOTH(Send, 6, POINT_TO_POINT)
RECORD_BOTH(Ssend, 6, POINT_TO_POINT)
RECORD_BOTH(Bsend, 6, POINT_TO_POINT)
RECORD_BOTH(Rsend, 6, POINT_TO_POINT)
RECORD_BOTH(Isend, 7, POINT_TO_POINT)
RECORD_BOTH(Issend, 7, POINT_TO_POINT)
RECORD_BOTH(Ibsend, 7, POINT_TO_POINT)
RECORD_BOTH(Irsend, 7, POINT_TO_POINT)
RECORD_BOTH(Recv, 7, POINT_TO_POINT)
RECORD_BOTH(Irecv, 7, POINT_TO_POINT)
RECORD_BOTH(Mrecv, 5, POINT_TO_POINT)
RECORD_BOTH(Imrecv, 5, POINT_TO_POINT)
RECORD_BOTH(Sendrecv, 12, POINT_TO_POINT)
RECORD_BOTH(Sendrecv_replace, 9, POINT_TO_POINT)
RECORD(Probe, 4, POINT_TO_POINT)
RECORD(Mprobe, 5, POINT_TO_POINT)
RECORD(Start, 1, POINT_TO_POINT)
RECORD(Startall, 2, POINT_TO_POINT)
RECORD(Iprobe, 5, polled)
RECORD(Improbe, 6, polled)

RECORD(Wait, 2, completing<false>)
RECORD(Waitall, 3, completing<false>)
RECORD(Waitany, 4, completing<false>)
RECORD(Waitsome, 5, completing<false>)
RECORD(Test, 3, completing<true>)
RECORD(Testall, 4, completing<true>)
RECORD(Testany, 5, completing<true>)
RECORD(Testsome, 5, completing<true>)

RECORD(Comm_dup, 2, OTHER)
RECORD(Comm_split, 4, OTHER)
RECORD(Comm_split_type, 5, OTHER)
RECORD(Comm_create, 3, OTHER)
RECORD(Comm_create_group, 4, OTHER)
RECORD(Cart_create, 6, OTHER)
RECORD(Comm_free, 1, OTHER)
RECORD(Win_create, 6, OTHER)
RECORD(Win_allocate, 6, OTHER)
RECORD(Win_free, 1, OTHER)
RECORD(Win_fence, 2, OTHER)
RECORD(Win_lock, 4, OTHER)
RECORD(Win_unlock, 2, OTHER)
RECORD(Win_unlock_all, 1, OTHER)
RECORD(Win_flush, 2, OTHER)
RECORD(Win_flush_all, 1, OTHER)
RECORD(Win_start, 3, OTHER)
RECORD(Win_complete, 1, OTHER)
RECORD(Win_wait, 1, OTHER)
RECORD(Put, 8, OTHER)
RECORD(Get, 8, OTHER)
RECORD(Accumulate, 9, OTHER)
RECORD(Fetch_and_op, 7, OTHER)
RECORD(File_open, 5, OTHER)
RECORD(File_close, 1, OTHER)
RECORD(File_set_view, 6, OTHER)
RECORD(File_sync, 1, OTHER)
RECORD(File_read, 5, OTHER)
RECORD(File_read_all, 5, OTHER)
RECORD(File_read_at, 6, OTHER)
RECORD(File_read_at_all, 6, OTHER)
RECORD(File_write, 5, OTHER)
RECORD(File_write_all, 5, OTHER)
RECORD(File_write_at, 6, OTHER)
RECORD(File_write_at_all, 6, OTHER)
// clang-format on
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
