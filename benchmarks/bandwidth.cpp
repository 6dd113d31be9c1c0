#include "bench/p2p/main.hpp"

using namespace fabmark;
using namespace bench;

int main(int argc, char** argv) {
  return run_two_hosts(argc, argv, [](CommandLine& command_line, TwoHostOptions& options) {
    RunConfig& config = options.config;
    config.benchmark = Benchmark::bandwidth;
    command_line.describe(
        "Bandwidth and message rate between two hosts, timed until the receiver has the data.",
        {"fabmark-bandwidth --local", "fabmark-bandwidth --local -p tcp --pattern stream -S 64K",
         "fabmark-bandwidth                 # on the server",
         "fabmark-bandwidth -S 1M SERVER    # on the client"});
    add_pattern_option(command_line, {Pattern::window, Pattern::stream},
                       "Acknowledge each window (default), or only the end",
                       [&config](Pattern pattern) { config.pattern = pattern; });
    command_line.flag("-g,--bidirectional", config.bidirectional, "Send both ways at once");
    command_line.flag("--tagged", config.tagged, "Use tagged messages");
  });
}
