#pragma once

#include "cli/command_line.hpp"
#include "util/error.hpp"

namespace fabmark::bench {

/// The whole of fabmark-profile, which replaces itself by the user's program with the recorder loaded.
ExitStatus run_profiled(cli::CommandLine& command_line);

}  // namespace fabmark::bench
