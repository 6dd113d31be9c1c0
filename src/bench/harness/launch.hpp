#pragma once

#include "cli/command_line.hpp"
#include "results/schema/result.hpp"

namespace fabmark {

/// A new run id, and what this process knows of itself: host, CPU, binding, environment, command and time.
/// A program with peers or libraries adds theirs.
Launch describe_launch(const CommandLine& command_line);

}  // namespace fabmark
