#include "bench/tune/tune.hpp"
#include "coll/backends/mpi_algorithms.hpp"

namespace fabmark::bench {
namespace {

template <class Enum>
void add_narrowing_option(CommandLine& command_line, const std::string& name, std::vector<Enum>& target,
                          const std::string& help) {
  const auto all = all_of_enum<Enum>();
  target.assign(all.begin(), all.end());
  command_line.choices(name, target, help + " (default: all)");
}

}  // namespace

void add_options(CommandLine& command_line, TuneOptions& options) {
  command_line.section("Arguments");
  command_line.text(
      "WORKLOAD", "", options.workload_file,
      "A file as for fabmark-replay. Only its calls are then searched, in their groups and buffers");
  command_line.section("What to write");
  command_line.text("-o,--output", "FILE", options.table_file,
                    "The hybrid back end's table, for FABMARK_TUNING=FILE");
  command_line.value("--mpi-rules", "FILE",
                     "The winners among Open MPI's algorithms, for its coll_tuned_dynamic_rules_filename. "
                     "Without -o, only these are searched",
                     [&options](std::string_view given) {
                       options.mpi_rules_file = given;
                       coll::allow_choosing_mpi_algorithms();
                     });
  command_line.flag(
      "--print", options.print,
      "Search nothing, and give the table in force: the choices of FABMARK_TUNING and the library");

  command_line.section("What to search");
  add_narrowing_option(command_line, "--collective", options.collectives, "Collectives");
  add_narrowing_option(command_line, "--buffers", options.buffers,
                       "For -o: the library's memory, or ordinary memory");
  add_narrowing_option(command_line, "--place", options.places, "For -o: where the input lies");
  command_line.choice<DataType>("--dtype", options.type, "Element type (default fp32)", arithmetic_types);
  command_line.seconds("--time-limit", options.time_limit,
                       "Leave out the larger sizes that would end later than this (default 180)");

  options.sweep.timing.duration = std::chrono::milliseconds(5);
  add_options(command_line, options.sweep, "64,256,1K,4K,16K,64K,256K,1M,4M,16M");
  add_options(command_line, options.job);
  command_line.hide({"--interval", "--wide", "--gbits"});
}

}  // namespace fabmark::bench
