#pragma once

#include <functional>

#include "bench/p2p/options.hpp"
#include "cli/command_line.hpp"

namespace fabmark::bench {

/// Each program is linked twice, so that the one that users start needs no MPI library. Under --pairs it
/// calls exec_pairs, which replaces the process by the MPI build, and that one calls run_pairs.
ExitStatus exec_pairs(const CommandLine& command_line, const TwoHostOptions& options, char** argv);
ExitStatus run_pairs(const CommandLine& command_line, const TwoHostOptions& options, char** argv);

#ifndef FABMARK_PAIRS
#define FABMARK_PAIRS exec_pairs
#endif

/// The whole `main` of a two-host program. `configure` describes it, sets its defaults and adds its own
/// options.
int run_two_hosts(int argc, char** argv, const std::function<void(CommandLine&, TwoHostOptions&)>& configure,
                  decltype(&run_pairs) with_pairs = FABMARK_PAIRS);

}  // namespace fabmark::bench
