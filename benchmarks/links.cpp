#include "bench/links/links.hpp"

#include "cli/main.hpp"

int main(int argc, char** argv) {
  using namespace fabmark;
  using namespace bench;
  return run_program(argc, argv, [](CommandLine& command_line) {
    command_line.describe(
        "Finds slow nodes and links. It measures bandwidth and latency each way between all pairs of nodes, "
        "and exits 1 if any is slow. Of several sizes, it uses the largest.",
        {"mpirun -np 4 --map-by node fabmark-links",
         "mpirun -np 2 --map-by node fabmark-links --expect 100 --csv links.csv"});
    LinksOptions options;
    add_options(command_line, options);
    return run_job(command_line, options.job, [&](Job& job) { survey_links(job, options); });
  });
}
