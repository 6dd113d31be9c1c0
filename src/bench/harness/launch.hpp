#pragma once

#include "cli/command_line.hpp"
#include "results/schema/result.hpp"

namespace fabmark::bench {

/// A new run id, and this process's host, CPU, binding, environment, command and time.
/// The caller adds its peers' hosts and its libraries' versions.
results::Launch describe_launch(const cli::CommandLine& command_line);

}  // namespace fabmark::bench
