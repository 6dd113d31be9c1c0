#pragma once

#include "bench/launch/job.hpp"
#include "bench/traffic/patterns.hpp"

namespace fabmark::bench {

struct TrafficOptions {
  PatternOptions pattern;
  std::optional<std::uint64_t> window;
  bool probe_latency = false;
  bool per_stream = false;
  SweepOptions sweep{.timing = {.duration = std::chrono::seconds(1)}};
  JobOptions job;
};

void add_options(CommandLine& command_line, TrafficOptions& options);

/// All ranks together measure the pattern at each size, and then its latency if that was asked for.
void measure_traffic(Job& job, const TrafficOptions& options);

}  // namespace fabmark::bench
