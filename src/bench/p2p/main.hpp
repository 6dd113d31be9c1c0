#pragma once

#include <functional>

#include "bench/p2p/options.hpp"
#include "cli/command_line.hpp"

namespace fabmark::bench {

/// The whole `main` of a two-host program. `configure` describes it, sets its defaults and adds its own
/// options.
int run_two_hosts(int argc, char** argv, const std::function<void(CommandLine&, TwoHostOptions&)>& configure);

}  // namespace fabmark::bench
