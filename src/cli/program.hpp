#pragma once

#include <functional>
#include <string_view>

#include "cli/command_line.hpp"
#include "core/error.hpp"

namespace fabmark {

/// The whole of a `main`: runs `body`, and turns what it throws into a message and an exit status.
int run_program(int argc, char** argv, const std::function<ExitStatus(CommandLine&)>& body);

/// Writes "PROGRAM: message" to standard error in one piece, so that lines from several ranks never mix.
void tell_user(std::string_view message);

}  // namespace fabmark
