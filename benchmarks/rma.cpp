#include "bench/p2p/main.hpp"

using namespace fabmark;
using namespace bench;

int main(int argc, char** argv) {
  return run_two_hosts(argc, argv, [](CommandLine& command_line, TwoHostOptions& options) {
    RunConfig& config = options.config;
    config.benchmark = Benchmark::rma;
    command_line.describe("Remote writes and reads between two hosts, timed until the data has landed.",
                          {"fabmark-rma --local", "fabmark-rma --local -o read --pattern latency -S 8:4K",
                           "fabmark-rma                       # on the server",
                           "fabmark-rma -o writedata SERVER   # on the client"});
    command_line.choice<RmaOp>("-o,--operation", config.rma_op, "The operation (default write)");
    add_pattern_option(command_line, {Pattern::window, Pattern::latency, Pattern::pingpong, Pattern::poll},
                       "Windows (default), one at a time, in turns, or in turns watching the last byte",
                       [&config](Pattern pattern) { config.pattern = pattern; });
    command_line.whole("--burst", config.burst, 1, max_window, "Writes each way in a turn (default 1)");
    command_line.flag("-g,--bidirectional", config.bidirectional, "Both sides start operations at once");
  });
}
