// Preloaded, this holds a rank at the end of MPI_Finalize and sends it SIGTERM, as a launcher does once
// another rank has exited with a failure.
#include <unistd.h>

#include <csignal>

extern "C" int PMPI_Finalize();

extern "C" int MPI_Finalize() {
  PMPI_Finalize();
  kill(getpid(), SIGTERM);
  while (true) pause();
}
