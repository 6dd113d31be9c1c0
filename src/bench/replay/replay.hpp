#pragma once

#include "bench/replay/options.hpp"

namespace fabmark::bench {

/// Runs the workload, on one rank of a job.
void replay(Job& job, const ReplayOptions& options);

/// --write and --estimate, which run nothing.
ExitStatus describe_workload(const CommandLine& command_line, const ReplayOptions& options);

}  // namespace fabmark::bench
