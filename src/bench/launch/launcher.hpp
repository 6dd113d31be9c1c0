#pragma once

#include "util/clock.hpp"
#include "util/error.hpp"
#include "util/watchdog.hpp"

// What mpirun or srun has set up, and the start and end of MPI.
namespace fabmark::bench {

/// Ends the process under a launcher that does not suit the MPI library, where MPI would abort or run every
/// process alone. Warns if a Slurm job of several tasks runs the program without a launcher.
void start_mpi(Watchdog& watchdog, Duration timeout);

/// `status` is the whole job's, and all of its output has been written. Returns it.
ExitStatus end_mpi(Watchdog& watchdog, Duration timeout, ExitStatus status);

}  // namespace fabmark::bench
