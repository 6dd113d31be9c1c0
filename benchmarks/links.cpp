#include "links/links.hpp"

#include "cli/program.hpp"

int main(int argc, char** argv) {
  using namespace fabmark;
  return run_program(argc, argv, [](CommandLine& command_line) {
    command_line.describe(
        "Measures bandwidth and latency each way between all pairs of nodes, and exits 1 if it finds a slow "
        "node\n"
        "or a slow link. Of several sizes, it uses the largest.",
        {"mpirun --map-by ppr:1:node fabmark-links",
         "srun --ntasks-per-node 1 fabmark-links --sample 8 --csv links.csv"});
    LinksOptions options;
    add_options(command_line, options);
    return run_job(command_line, options.job, [&](Job& job) { survey_links(job, options); });
  });
}
