#include "bench/p2p/main.hpp"

using namespace fabmark;

int main(int argc, char** argv) {
  return run_two_hosts(argc, argv, [](CommandLine& command_line, TwoHostOptions& options) {
    RunPlan& plan = options.plan;
    plan.benchmark = Benchmark::bandwidth;
    command_line.describe(
        "Bandwidth and message rate between two hosts, timed until the receiver has the data.",
        {"fabmark-bandwidth --local", "fabmark-bandwidth --local -p tcp --pattern stream -S 64K",
         "fabmark-bandwidth                 # on the server",
         "fabmark-bandwidth -S 1M SERVER    # on the client"});
    add_pattern_option(command_line, {Pattern::window, Pattern::stream},
                       "Acknowledge each window (default), or only the end",
                       [&plan](Pattern pattern) { plan.pattern = pattern; });
    command_line.flag("--bidirectional", plan.bidirectional, "Send both ways at once");
    command_line.flag("--tagged", plan.tagged, "Use tagged messages");
  });
}
