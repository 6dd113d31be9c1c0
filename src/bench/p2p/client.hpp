#pragma once

#include "bench/harness/reporter.hpp"
#include "bench/p2p/control.hpp"
#include "bench/p2p/options.hpp"

namespace fabmark::bench {

/// Sends the plan to the server on `socket`, and measures it. A failure ends the process.
ExitStatus run_client(bootstrap::Socket socket, const CommandLine& command_line,
                      const TwoHostOptions& options, Watchdog& watchdog, Reporter& reporter);

/// "timing 4k", for messages.
std::string phase_of(const Run& run);

}  // namespace fabmark::bench
