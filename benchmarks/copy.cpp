#include "bench/memcpy/copy_benchmark.hpp"
#include "cli/main.hpp"

using namespace fabmark;
using namespace bench;

int main(int argc, char** argv) {
  return cli::run_program(argc, argv, [](CommandLine& command_line) {
    command_line.describe(
        "Memory speed of one process: memcpy, the parallel copy, a cast and an add. It is the roofline for "
        "collectives inside a node, and shows the size from which threads are faster.",
        {"fabmark-copy", "fabmark-copy -S 64K:64M --dtype fp32,fp16,bf16", "OMP_NUM_THREADS=4 fabmark-copy"});
    CopyOptions options;
    command_line.section("Copy");
    command_line.choices("--dtype", options.types, "Source types (default fp32)", arithmetic_types);
    command_line.choice<DataType>("--out-dtype", options.out_type,
                                  "Result type (default: the add keeps its type; the cast makes bf16 from "
                                  "fp32, and fp32 from the others)",
                                  arithmetic_types);
    add_parallel_copy_option(command_line, options.parallel_copy_bytes);
    add_options(command_line, options.sweep, "1K:256M");
    add_options(command_line, options.device, false);
    add_options(command_line, options.output);
    command_line.parse();
    return measure_copies(command_line, options);
  });
}
