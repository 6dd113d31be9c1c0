#include "bench/launch/launcher.hpp"

#include <mpi.h>
#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <initializer_list>
#include <utility>

#include "util/error.hpp"

namespace fabmark::bench {
namespace {

/// The first of these variables that is set, and its value.
std::pair<const char*, long> launcher_variable(std::initializer_list<const char*> names) {
  for (const char* name : names) {
    if (const char* value = std::getenv(name)) return {name, std::strtol(value, nullptr, 10)};
  }
  return {"", 0};
}

Watchdog::Hook limit_call(Watchdog& watchdog, const char* call, Duration limit) {
  return watchdog.on_tick([call, limit, end = Clock::now() + limit] {
    if (Clock::now() < end) return;
    fail<FabricError>(
        "{} has not returned after {} s: another rank is frozen or unreachable, or the job needs a longer "
        "--timeout",
        call, in_seconds(limit));
  });
}

/// Open MPI 4 yields by itself only if it knows that it has too few cores, which a container or taskset
/// hides. Yielding slows the mpi back end, so the cores that count are the launcher's, and not those of a
/// bound rank.
void make_mpi_yield_if_oversubscribed() {
  const bool open_mpi_5 = std::getenv("PRTE_LAUNCHED") != nullptr;
  const bool bound_by_launcher = std::getenv("OMPI_MCA_orte_bound_at_launch") != nullptr;
  cpu_set_t cores{};
  if (open_mpi_5 || bound_by_launcher || sched_getaffinity(getppid(), sizeof cores, &cores) != 0) return;
  if (launcher_variable({"OMPI_COMM_WORLD_LOCAL_SIZE"}).second > CPU_COUNT(&cores)) {
    setenv("OMPI_MCA_mpi_yield_when_idle", "1", 0);
  }
}

/// Rank 0 holds a socket to every rank.
void allow_many_descriptors() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

}  // namespace

int launcher_rank() {
  return static_cast<int>(
      launcher_variable({"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "SLURM_PROCID"}).second);
}

void start_mpi(Watchdog& watchdog, Duration timeout) {
  const auto [variable, launched] =
      launcher_variable({"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"});
  make_mpi_yield_if_oversubscribed();
  allow_many_descriptors();
  {
    // Starting a large job takes longer than any peer should be silent.
    const auto hook = limit_call(watchdog, "MPI_Init", std::max<Duration>(timeout, std::chrono::seconds(30)));
    // No other thread calls MPI. Asking for MPI_THREAD_FUNNELED would turn on locks that slow the mpi back
    // end.
    MPI_Init(nullptr, nullptr);
  }
  int size = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  if (size == 1 && launched > 1) {
    fail<UsageError>(
        "the launcher started {} processes ({}), but MPI sees this one alone. Use the mpirun of the MPI "
        "library that "
        "fabmark was built with, or give srun the matching --mpi",
        launched, variable);
  }
}

void end_mpi(Watchdog& watchdog, Duration timeout) {
  const auto hook =
      limit_call(watchdog, "MPI_Finalize", std::max<Duration>(timeout, std::chrono::seconds(10)));
  MPI_Finalize();
}

}  // namespace fabmark::bench
