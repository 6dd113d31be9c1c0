#pragma once

#include "cli/command_line.hpp"
#include "results/schema/result.hpp"

namespace fabmark::bench {

/// A new run id, and what this process knows of itself: host, CPU, binding, environment, command and time.
/// A program with peers or libraries adds theirs.
results::Launch describe_launch(const cli::CommandLine& command_line);

}  // namespace fabmark::bench
