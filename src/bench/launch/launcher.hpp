#pragma once

#include "util/clock.hpp"
#include "util/watchdog.hpp"

// What mpirun or srun has set up, and the start and end of MPI.
namespace fabmark::bench {

/// This process's rank as its launcher gives it, before MPI has started. 0 without a launcher.
int launcher_rank();

/// Refuses a launcher that belongs to another MPI library, under which every process would run alone.
void start_mpi(Watchdog& watchdog, Duration timeout);

void end_mpi(Watchdog& watchdog, Duration timeout);

}  // namespace fabmark::bench
