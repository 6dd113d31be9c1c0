#include "bench/p2p/main.hpp"

using namespace fabmark;

int main(int argc, char** argv) {
  return run_two_hosts(argc, argv, [](CommandLine& command_line, TwoHostOptions& options) {
    RunPlan& plan = options.plan;
    plan.benchmark = Benchmark::pingpong;
    plan.pattern = Pattern::pingpong;
    command_line.describe("Message latency between two hosts, as half a round trip.",
                          {"fabmark-pingpong --local", "fabmark-pingpong --local -p tcp -S 64 --csv tcp.csv",
                           "fabmark-pingpong                  # on the server",
                           "fabmark-pingpong -S 8:4K SERVER   # on the client"});
    command_line.whole("--burst", plan.burst, 1, max_window, "Messages each way in a turn (default 1)");
    command_line.flag("--tagged", plan.tagged, "Use tagged messages");
  });
}
