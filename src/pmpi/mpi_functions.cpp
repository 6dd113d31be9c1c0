// The functions of MPI that libfabmark-mpi.so replaces. docs/under-mpi.md says what they promise.
#include "pmpi/allocations.hpp"
#include "pmpi/plan_cache.hpp"

namespace fabmark::pmpi {
namespace {

enum class Function { allreduce, allgather, reduce_scatter_block, bcast, alltoall, reduce, barrier };

constexpr auto names_of(Function) {
  return std::array{"MPI_Allreduce", "MPI_Allgather", "MPI_Reduce_scatter_block", "MPI_Bcast", "MPI_Alltoall",
                    "MPI_Reduce",    "MPI_Barrier"};
}

/// All that the library keeps from MPI_Init on. It is never destroyed, since MPI may outlive static objects.
struct Process {
  struct Tally {
    std::atomic<std::uint64_t> taken = 0;
    std::atomic<std::uint64_t> passed_on = 0;
  };
  struct Lookup {
    MPI_Comm comm{};
    std::uint64_t freed_caches = 0;
    PlanCache* cache = nullptr;
  };

  Process() {
    const auto forget = [](MPI_Comm, int, void* cache, void* freed) {
      ++*static_cast<std::atomic<std::uint64_t>*>(freed);
      delete static_cast<PlanCache*>(cache);
      return MPI_SUCCESS;
    };
    PMPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, forget, &key, &freed_caches);
  }

  PlanCache& cache_of(MPI_Comm comm) {
    if (comm == MPI_COMM_WORLD) return world;
    // Asking MPI would double the cost of a call that is passed on. A freed communicator's handle may come
    // back.
    thread_local Lookup last;
    const std::uint64_t freed = freed_caches;
    if (last.cache == nullptr || last.comm != comm || last.freed_caches != freed)
      last = {comm, freed, &attribute_of(comm)};
    return *last.cache;
  }

  /// A cache is an attribute of its communicator, so that MPI deletes it with that.
  PlanCache& attribute_of(MPI_Comm comm) {
    void* cache = nullptr;
    int found = 0;
    PMPI_Comm_get_attr(comm, key, static_cast<void*>(&cache), &found);
    if (found == 0) PMPI_Comm_set_attr(comm, key, cache = new PlanCache(layer, comm));
    return *static_cast<PlanCache*>(cache);
  }

  void report() const {
    if (!layer.reason_to_pass().empty())
      fmt::print(stderr, "fabmark: nothing is taken: {}\n", printable(layer.reason_to_pass()));
    for (const Function function : all_of_enum<Function>()) {
      const auto& [taken, passed_on] = tallies.at(static_cast<std::size_t>(function));
      if (taken + passed_on > 0)
        fmt::print(stderr, "fabmark: {} {} taken, {} passed on\n", name_of(function), taken.load(),
                   passed_on.load());
    }
  }

  Layer layer;
  bool takes = layer.take() != Take::none;
  int key = MPI_KEYVAL_INVALID;
  std::atomic<std::uint64_t> freed_caches = 0;
  PlanCache world{layer, MPI_COMM_WORLD};
  Allocations allocations;
  std::array<Tally, names_of(Function{}).size()> tallies;
};

/// Null unless the program has started MPI through this library.
Process* process = nullptr;

int started(int status) {
  if (status == MPI_SUCCESS) process = new Process;
  return status;
}

/// Runs the call that `describe` gives for a Caller, and returns its status, or nothing if MPI is to run it.
std::optional<int> take(Function function, MPI_Comm comm, const auto& describe) try {
  if (process == nullptr) return std::nullopt;
  bool taken = false;
  if (process->takes && comm != MPI_COMM_NULL) {
    if (PlanCache& cache = process->cache_of(comm); !cache.is_closed()) {
      const std::optional<Call> call = describe(cache.caller());
      taken = call && cache.take(*call);
    }
  }
  if (process->layer.reports()) {
    Process::Tally& tally = process->tallies.at(static_cast<std::size_t>(function));
    (taken ? tally.taken : tally.passed_on).fetch_add(1, std::memory_order_relaxed);
  }
  return taken ? std::optional(MPI_SUCCESS) : std::nullopt;
} catch (const std::exception& error) {
  fmt::print(stderr, "fabmark: {}: {}\n", name_of(function), printable(error.what()));
  PMPI_Comm_call_errhandler(comm, MPI_ERR_OTHER);
  return MPI_ERR_OTHER;
}

}  // namespace
}  // namespace fabmark::pmpi

using namespace fabmark;
using namespace fabmark::pmpi;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): each MPI library has its own names
extern "C" {

int MPI_Init(int* argc, char*** argv) { return started(PMPI_Init(argc, argv)); }

int MPI_Init_thread(int* argc, char*** argv, int required, int* provided) {
  return started(PMPI_Init_thread(argc, argv, required, provided));
}

int MPI_Finalize() {
  if (process != nullptr) {
    process->takes = false;
    PlanCache::close_all();
    if (process->layer.reports() && process->layer.rank() == 0) process->report();
  }
  return PMPI_Finalize();
}

int MPI_Alloc_mem(MPI_Aint size, MPI_Info info, void* result) {
  // Hints may ask for an alignment or a kind of memory.
  const bool wanted = process != nullptr && process->takes && info == MPI_INFO_NULL && size > 0;
  void* const address = wanted ? process->allocations.allocate(size, process->layer.rank()) : nullptr;
  if (address == nullptr) return PMPI_Alloc_mem(size, info, result);
  *static_cast<void**>(result) = address;
  return MPI_SUCCESS;
}

int MPI_Free_mem(void* address) {
  return process != nullptr && process->allocations.free(address) ? MPI_SUCCESS : PMPI_Free_mem(address);
}

int MPI_Allreduce(const void* send, void* receive, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm) {
  const std::optional status = take(Function::allreduce, comm, [&](const Caller& caller) {
    return caller.reduction(coll::Collective::allreduce, send, receive, count, type, op);
  });
  return status ? *status : PMPI_Allreduce(send, receive, count, type, op, comm);
}

int MPI_Reduce(const void* send, void* receive, int count, MPI_Datatype type, MPI_Op op, int root,
               MPI_Comm comm) {
  const std::optional status = take(Function::reduce, comm, [&](const Caller& caller) {
    return caller.reduction(coll::Collective::reduce, send, receive, count, type, op, root);
  });
  return status ? *status : PMPI_Reduce(send, receive, count, type, op, root, comm);
}

int MPI_Reduce_scatter_block(const void* send, void* receive, int count, MPI_Datatype type, MPI_Op op,
                             MPI_Comm comm) {
  const std::optional status = take(Function::reduce_scatter_block, comm, [&](const Caller& caller) {
    return caller.reduction(coll::Collective::reduce_scatter, send, receive, count, type, op);
  });
  return status ? *status : PMPI_Reduce_scatter_block(send, receive, count, type, op, comm);
}

int MPI_Allgather(const void* send, int send_count, MPI_Datatype send_type, void* receive, int count,
                  MPI_Datatype type, MPI_Comm comm) {
  const std::optional status = take(Function::allgather, comm, [&](const Caller& caller) {
    return caller.exchange(coll::Collective::allgather, send, send_count, send_type, receive, count, type);
  });
  return status ? *status : PMPI_Allgather(send, send_count, send_type, receive, count, type, comm);
}

int MPI_Alltoall(const void* send, int send_count, MPI_Datatype send_type, void* receive, int count,
                 MPI_Datatype type, MPI_Comm comm) {
  const std::optional status = take(Function::alltoall, comm, [&](const Caller& caller) {
    return caller.exchange(coll::Collective::alltoall, send, send_count, send_type, receive, count, type);
  });
  return status ? *status : PMPI_Alltoall(send, send_count, send_type, receive, count, type, comm);
}

int MPI_Bcast(void* data, int count, MPI_Datatype type, int root, MPI_Comm comm) {
  const std::optional status = take(
      Function::bcast, comm, [&](const Caller& caller) { return caller.broadcast(data, count, type, root); });
  return status ? *status : PMPI_Bcast(data, count, type, root, comm);
}

int MPI_Barrier(MPI_Comm comm) {
  const std::optional status = take(Function::barrier, comm, [](const Caller&) { return Call{}; });
  return status ? *status : PMPI_Barrier(comm);
}
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
