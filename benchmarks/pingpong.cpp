#include "bench/p2p/main.hpp"

using namespace fabmark;
using namespace bench;

int main(int argc, char** argv) {
  return run_two_hosts(argc, argv, [](CommandLine& command_line, TwoHostOptions& options) {
    RunConfig& config = options.config;
    config.benchmark = Benchmark::pingpong;
    config.pattern = Pattern::pingpong;
    command_line.describe("Message latency between two hosts, as half a round trip.",
                          {"fabmark-pingpong --local", "fabmark-pingpong --local -p tcp -S 64 --csv tcp.csv",
                           "fabmark-pingpong                  # on the server",
                           "fabmark-pingpong -S 8:4K SERVER   # on the client"});
    command_line.whole("--burst", config.burst, 1, max_window, "Messages each way in a turn (default 1)");
    command_line.flag("--tagged", config.tagged, "Use tagged messages");
  });
}
