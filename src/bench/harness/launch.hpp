#pragma once

#include <functional>
#include <initializer_list>
#include <utility>

#include "cli/command_line.hpp"
#include "results/schema/result.hpp"

namespace fabmark::bench {

/// A new run id, and this process's host, CPU, binding, environment, command and time.
/// The caller adds its peers' hosts and its libraries' versions.
results::Launch describe_launch(const cli::CommandLine& command_line);

/// The first of these environment variables that is set, and its value.
std::pair<const char*, long> launcher_variable(std::initializer_list<const char*> names);

/// This process's rank as mpirun or srun gives it, before MPI has started. 0 without a launcher.
int launcher_rank();

/// The variable that says how many processes the launcher started, and that number. 0 without a launcher.
std::pair<const char*, long> launched_processes();

/// Calls `parse`. On --help, rank 0 prints the help and the other ranks return false. On a usage error the
/// other ranks wait a moment before they throw, so that the message usually appears once, from rank 0.
bool parse_on_every_rank(const std::function<void()>& parse);

}  // namespace fabmark::bench
