#include "coll/backends/mpi_calls.hpp"

#include <limits>

#include "bootstrap/mpi_bootstrap.hpp"

// Persistent collectives came with MPI 4.0. Open MPI 4 has them under other names, and 5 has them though it
// claims only MPI 3.1.
#if MPI_VERSION < 4 && __has_include(<mpi-ext.h>)
#include <mpi-ext.h>
#endif
#if MPI_VERSION >= 4 || OMPI_MAJOR_VERSION >= 5
#define FABMARK_PERSISTENT(NAME) MPI_##NAME##_init
#elif defined(OMPI_HAVE_MPI_EXT_PCOLLREQ)
#define FABMARK_PERSISTENT(NAME) MPIX_##NAME##_init
#else
#define FABMARK_PERSISTENT(NAME) nullptr
#endif

/// The three calls of one collective.
#define FABMARK_CALLS(NAME, NONBLOCKING_NAME) \
  std::make_tuple("MPI_" #NAME, MPI_##NAME, MPI_##NONBLOCKING_NAME, FABMARK_PERSISTENT(NAME))

namespace fabmark::coll {

int mpi_count(std::size_t count) {
  constexpr auto limit = static_cast<std::size_t>(std::numeric_limits<int>::max());
  if (count > limit)
    fail<UsageError>("the mpi back end takes at most {} elements, not {}: leave it out", limit, count);
  return static_cast<int>(count);
}

void require_mpi_call(MpiCall call) {
  if (call == MpiCall::persistent && std::is_null_pointer_v<decltype(FABMARK_PERSISTENT(Barrier))>)
    fail<UsageError>("this MPI library has no persistent collectives, which came with MPI 4.0");
}

void call_mpi(MpiCall call, const MpiArguments& a, MPI_Request* request) {
  const auto make = [&](const auto& calls, auto... arguments) {
    const auto& [name, blocking, nonblocking, persistent] = calls;
    if (call == MpiCall::blocking) return bootstrap::check_mpi(name, blocking(arguments..., a.comm));
    if (call == MpiCall::nonblocking)
      return bootstrap::check_mpi(name, nonblocking(arguments..., a.comm, request));
    if constexpr (!std::is_null_pointer_v<std::remove_cvref_t<decltype(persistent)>>)
      bootstrap::check_mpi(name, persistent(arguments..., a.comm, MPI_INFO_NULL, request));
  };
  const bool even = a.sent == nullptr;
  const int block_count = a.tile_type != MPI_DATATYPE_NULL ? 1 : a.count;
  const MPI_Datatype block_type = a.tile_type != MPI_DATATYPE_NULL ? a.tile_type : a.type;
  switch (family_of(a.collective)) {
    case Collective::allgather:
      // In place the count to send means nothing, but Open MPI looks up its rules by it.
      return even ? make(FABMARK_CALLS(Allgather, Iallgather), a.send, a.count, a.type, a.receive,
                         block_count, block_type)
                  : make(FABMARK_CALLS(Allgatherv, Iallgatherv), a.send, a.count, a.type, a.receive,
                         a.received->counts.data(), a.received->offsets.data(), a.type);
    case Collective::gather:
      return even ? make(FABMARK_CALLS(Gather, Igather), a.send, a.count, a.type, a.receive, a.count, a.type,
                         a.root)
                  : make(FABMARK_CALLS(Gatherv, Igatherv), a.send, a.count, a.type, a.receive,
                         a.received->counts.data(), a.received->offsets.data(), a.type, a.root);
    case Collective::scatter:
      return even ? make(FABMARK_CALLS(Scatter, Iscatter), a.send, a.count, a.type, a.receive, a.count,
                         a.type, a.root)
                  : make(FABMARK_CALLS(Scatterv, Iscatterv), a.send, a.sent->counts.data(),
                         a.sent->offsets.data(), a.type, a.receive, a.count, a.type, a.root);
    case Collective::alltoall:
      return even ? make(FABMARK_CALLS(Alltoall, Ialltoall), a.send, block_count, block_type, a.receive,
                         block_count, block_type)
                  : make(FABMARK_CALLS(Alltoallv, Ialltoallv), a.send, a.sent->counts.data(),
                         a.sent->offsets.data(), a.type, a.receive, a.received->counts.data(),
                         a.received->offsets.data(), a.type);
    case Collective::reduce_scatter:
      return even ? make(FABMARK_CALLS(Reduce_scatter_block, Ireduce_scatter_block), a.send, a.receive,
                         a.count, a.type, a.op)
                  : make(FABMARK_CALLS(Reduce_scatter, Ireduce_scatter), a.send, a.receive,
                         a.sent->counts.data(), a.type, a.op);
    case Collective::allreduce:
      return make(FABMARK_CALLS(Allreduce, Iallreduce), a.send, a.receive, a.count, a.type, a.op);
    case Collective::reduce:
      return make(FABMARK_CALLS(Reduce, Ireduce), a.send, a.receive, a.count, a.type, a.op, a.root);
    case Collective::broadcast:
      return make(FABMARK_CALLS(Bcast, Ibcast), a.receive, a.count, a.type, a.root);
    default:
      return make(FABMARK_CALLS(Barrier, Ibarrier));
  }
}

}  // namespace fabmark::coll
