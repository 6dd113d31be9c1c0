// The C functions of MPI that libfabmark-mpi.so replaces. docs/under-mpi.md says what they promise.
#include "pmpi/common/next.hpp"
#include "pmpi/kept_state.hpp"
#include "pmpi/layer.hpp"

namespace fabmark::pmpi {
namespace {

/// Null until MPI has started.
Layer* layer = nullptr;

int started(int status) {
  const KeptFloatingPointState kept;
  if (status == MPI_SUCCESS && layer == nullptr) layer = new Layer;
  return status;
}

int free_with(int (*next)(MPI_Comm*), MPI_Comm* comm) {
  if (layer == nullptr || comm == nullptr || *comm == MPI_COMM_NULL) return next(comm);
  const Layer::Freeing freeing(*layer, *comm);
  return next(comm);
}

/// Runs a collective, or has `next` run it. `arguments` are all of MPI's but the last, which is `comm`.
int intercept(coll::Collective collective, auto* next, MPI_Comm comm, auto... arguments) try {
  const auto pass_on = [&] { return next(arguments..., comm); };
  if (layer == nullptr || comm == MPI_COMM_NULL) return pass_on();
  Dispatcher& dispatcher = layer->dispatcher_of(comm);
  const Outcome outcome =
      dispatcher.obstacle() != Reason::none
          ? Outcome{dispatcher.obstacle(), pass_on()}
          : dispatcher.run(dispatcher.caller().describe(collective, arguments...), std::cref(pass_on));
  layer->count(collective, outcome.reason);
  return outcome.status;
} catch (const Error& error) {  // any other exception is the program's, from a callback of its own
  fmt::print(stderr, "fabmark: {}: {}\n", function_of(collective), printable(error.what()));
  PMPI_Comm_call_errhandler(comm, MPI_ERR_OTHER);
  return MPI_ERR_OTHER;
}

}  // namespace
}  // namespace fabmark::pmpi

using namespace fabmark::pmpi;
using enum fabmark::coll::Collective;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): each MPI library has its own names
extern "C" {

// The library must see every start of MPI and every communicator's end. Fortran's functions, and a tool that
// is loaded first, call only the PMPI_ names.
int MPI_Init(int* argc, char*** argv) { return started(NEXT(MPI_Init)(argc, argv)); }
int PMPI_Init(int* argc, char*** argv) { return started(NEXT(PMPI_Init)(argc, argv)); }
int MPI_Init_thread(int* argc, char*** argv, int required, int* provided) {
  return started(NEXT(MPI_Init_thread)(argc, argv, required, provided));
}
int PMPI_Init_thread(int* argc, char*** argv, int required, int* provided) {
  return started(NEXT(PMPI_Init_thread)(argc, argv, required, provided));
}
int MPI_Comm_free(MPI_Comm* comm) { return free_with(NEXT(MPI_Comm_free), comm); }
int PMPI_Comm_free(MPI_Comm* comm) { return free_with(NEXT(PMPI_Comm_free), comm); }
int MPI_Comm_disconnect(MPI_Comm* comm) { return free_with(NEXT(MPI_Comm_disconnect), comm); }
int PMPI_Comm_disconnect(MPI_Comm* comm) { return free_with(NEXT(PMPI_Comm_disconnect), comm); }

int MPI_Barrier(MPI_Comm comm) { return intercept(barrier, NEXT(MPI_Barrier), comm); }

// The other collectives, for one type of count.
#define DEFINE_COLLECTIVES(SUFFIX, COUNT)                                                                \
  int MPI_Allreduce##SUFFIX(const void* send, void* receive, COUNT count, MPI_Datatype type, MPI_Op op,  \
                            MPI_Comm comm) {                                                             \
    return intercept(allreduce, NEXT(MPI_Allreduce##SUFFIX), comm, send, receive, count, type, op);      \
  }                                                                                                      \
  int MPI_Reduce##SUFFIX(const void* send, void* receive, COUNT count, MPI_Datatype type, MPI_Op op,     \
                         int root, MPI_Comm comm) {                                                      \
    return intercept(reduce, NEXT(MPI_Reduce##SUFFIX), comm, send, receive, count, type, op, root);      \
  }                                                                                                      \
  int MPI_Reduce_scatter_block##SUFFIX(const void* send, void* receive, COUNT count, MPI_Datatype type,  \
                                       MPI_Op op, MPI_Comm comm) {                                       \
    return intercept(reduce_scatter, NEXT(MPI_Reduce_scatter_block##SUFFIX), comm, send, receive, count, \
                     type, op);                                                                          \
  }                                                                                                      \
  int MPI_Allgather##SUFFIX(const void* send, COUNT send_count, MPI_Datatype send_type, void* receive,   \
                            COUNT count, MPI_Datatype type, MPI_Comm comm) {                             \
    return intercept(allgather, NEXT(MPI_Allgather##SUFFIX), comm, send, send_count, send_type, receive, \
                     count, type);                                                                       \
  }                                                                                                      \
  int MPI_Alltoall##SUFFIX(const void* send, COUNT send_count, MPI_Datatype send_type, void* receive,    \
                           COUNT count, MPI_Datatype type, MPI_Comm comm) {                              \
    return intercept(alltoall, NEXT(MPI_Alltoall##SUFFIX), comm, send, send_count, send_type, receive,   \
                     count, type);                                                                       \
  }                                                                                                      \
  int MPI_Bcast##SUFFIX(void* data, COUNT count, MPI_Datatype type, int root, MPI_Comm comm) {           \
    return intercept(broadcast, NEXT(MPI_Bcast##SUFFIX), comm, data, count, type, root);                 \
  }

DEFINE_COLLECTIVES(, int)
#if MPI_VERSION >= 4  // in one collective, some ranks may call the large-count form and others not
DEFINE_COLLECTIVES(_c, MPI_Count)
#endif
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
