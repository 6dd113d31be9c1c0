#pragma once

#include <functional>

#include "cli/command_line.hpp"
#include "util/error.hpp"

namespace fabmark::cli {

/// The whole of a `main`: runs `body`, and turns what it throws into a message and an exit status.
int run_program(int argc, char** argv, const std::function<ExitStatus(CommandLine&)>& body);

}  // namespace fabmark::cli
