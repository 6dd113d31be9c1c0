#include "bench/launch/launcher.hpp"

#include <dlfcn.h>
#include <mpi.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <string>
#include <string_view>
#include <thread>
#include <utility>

#include "bench/harness/launch.hpp"
#include "util/error.hpp"

namespace fabmark::bench {
namespace {

#if defined(OPEN_MPI)
constexpr std::string_view srun_option = "--mpi=pmix";
#elif defined(CRAY_MPICH_VERSION)
constexpr std::string_view srun_option = "--mpi=cray_shasta";
#elif defined(I_MPI_VERSION)
constexpr std::string_view srun_option = "--mpi=pmi2, with I_MPI_PMI_LIBRARY set to Slurm's libpmi2.so";
#else
constexpr std::string_view srun_option = "--mpi=pmi2 (pmix only if MPICH was built for it)";
#endif

bool is_set(const char* variable) { return std::getenv(variable) != nullptr; }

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
  const bool open_mpi_5 = is_set("PRTE_LAUNCHED");
  const bool bound_by_launcher = is_set("OMPI_MCA_orte_bound_at_launch");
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

/// Whether this is Open MPI in a step of srun that offers nothing that it can start from, where version 4
/// aborts with a page of text for each task. Other libraries then run each task alone.
bool srun_cannot_start_mpi() {
#ifdef OPEN_MPI
  // A batch script has no step. Open MPI's mpirun offers PMIx too, and Flux has an interface of its own.
  if (!is_set("SLURM_STEP_ID") || is_set("PMIX_RANK") || is_set("FLUX_JOB_ID")) return false;

  // Version 4 may have components for Slurm's and Cray's PMI, and MPI_T lists those that are installed. A
  // child asks, since MPI_T before MPI_Init leaves dangling variables if it stays open, and can crash if
  // closed.
  const pid_t child = fork();
  if (child == 0) {
    const auto has = [](const char* component) {
      int index = 0;
      return MPI_T_cvar_get_index(fmt::format("pmix_{}_major_version", component).c_str(), &index) ==
             MPI_SUCCESS;
    };
    int threading = 0;
    const bool listed = MPI_T_init_thread(MPI_THREAD_SINGLE, &threading) == MPI_SUCCESS;
    _exit(listed && !has("s1") && !has("cray") && !(has("s2") && is_set("PMI_FD")) ? 0 : 1);
  }
  int status = 0;
  return child > 0 && waitpid(child, &status, 0) == child && status == 0;
#else
  return false;
#endif
}

/// Whether this is MPICH with only its own PMI client, under a launcher that offers only PMIx, where it
/// aborts. A PMIx library that is linked in statically does not show here, so this is no ground for refusing.
bool mpich_lacks_pmix() {
#if defined(MPICH) && !defined(CRAY_MPICH_VERSION) && !defined(I_MPI_VERSION)
  return is_set("PMIX_RANK") && !is_set("PMI_FD") && !is_set("PMI_PORT") &&
         dlsym(RTLD_DEFAULT, "PMIx_Init") == nullptr && dlsym(RTLD_DEFAULT, "PMI_Init") == nullptr;
#else
  return false;
#endif
}

/// Says once for the job what is wrong with the launcher, and what to use.
void explain_launch(std::string_view problem) {
  if (launcher_rank() != 0) return;
  const std::string srun = is_set("SLURM_JOB_ID") ? fmt::format("Give srun {}, or use", srun_option) : "Use";
  tell_user(fmt::format("{}. {} the mpirun of the MPI library that fabmark was built with", problem, srun));
}

[[noreturn]] void refuse_launch(Watchdog& watchdog, std::string_view problem) {
  explain_launch(problem);
  // The launcher may kill all when the first has failed, and rank 0 may be the last to get here.
  std::this_thread::sleep_for(std::chrono::seconds(1));
  watchdog.end(static_cast<int>(ExitStatus::bad_usage), "");
}

/// A batch script or the shell of salloc runs a program once, however many tasks the job has. A user who
/// asks mpirun or srun for one rank means it, and srun then sets SLURM_NTASKS to 1.
void warn_of_idle_tasks() {
  if (is_set("OMPI_COMM_WORLD_SIZE") || is_set("PMI_SIZE")) return;
  const long tasks = launcher_variable({"SLURM_NTASKS", "SLURM_JOB_NUM_NODES"}).second;
  if (tasks <= 1) return;
  tell_user(fmt::format(
      "warning: only one rank runs, in a Slurm job of {} tasks. To use them all, start it with srun {}",
      tasks, srun_option));
}

}  // namespace

void start_mpi(Watchdog& watchdog, Duration timeout) {
  const auto [variable, launched] = launched_processes();
  {
    // Starting a large job takes longer than any peer should be silent.
    const auto hook = limit_call(watchdog, "MPI_Init", std::max<Duration>(timeout, std::chrono::seconds(30)));
    if (srun_cannot_start_mpi()) {
      if (launched > 1) refuse_launch(watchdog, "Open MPI cannot start, as the launcher offers no PMIx");
      // One task, as in a shell of srun --pty, needs no launcher. Outside a step Open MPI starts it alone.
      unsetenv("SLURM_STEP_ID");
    }
    if (mpich_lacks_pmix())
      explain_launch("warning: the launcher offers only PMIx, which this MPICH has not loaded");
    make_mpi_yield_if_oversubscribed();
    allow_many_descriptors();
    // No other thread calls MPI. Asking for MPI_THREAD_FUNNELED would turn on locks that slow the mpi back
    // end.
    MPI_Init(nullptr, nullptr);
  }
  int size = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  if (size > 1) return;
  if (launched > 1) {
    refuse_launch(watchdog, fmt::format("the launcher started {} processes ({}), but MPI sees this one alone",
                                        launched, variable));
  }
  warn_of_idle_tasks();
}

ExitStatus end_mpi(Watchdog& watchdog, Duration timeout, ExitStatus status) {
  if (status != ExitStatus::success) watchdog.expect_sigterm(static_cast<int>(status));
  const auto hook =
      limit_call(watchdog, "MPI_Finalize", std::max<Duration>(timeout, std::chrono::seconds(10)));
  MPI_Finalize();
  return status;
}

}  // namespace fabmark::bench
