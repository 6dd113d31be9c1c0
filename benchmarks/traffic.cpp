#include "bench/traffic/traffic.hpp"

int main(int argc, char** argv) {
  using namespace fabmark;
  using namespace bench;
  return run_program(argc, argv, [](CommandLine& command_line) {
    command_line.describe(
        "Loads many links at once, and gives the total of all streams, the slowest one, and what the load "
        "does to latency.",
        {"mpirun -np 4 --map-by node fabmark-traffic --pattern bisection",
         "mpirun -np 4 --map-by node fabmark-traffic --pattern incast --probe-latency"});
    TrafficOptions options;
    add_options(command_line, options);
    return run_job(command_line, options.job, [&](Job& job) { measure_traffic(job, options); });
  });
}
