#pragma once

#include "bench/harness/reporter.hpp"
#include "bench/p2p/options.hpp"
#include "bootstrap/socket.hpp"

namespace fabmark::bench {

/// Proposes the run to the server on `socket`, and measures it. A failure ends the process.
ExitStatus run_client(bootstrap::Socket socket, const CommandLine& command_line,
                      const TwoHostOptions& options, Watchdog& watchdog, Reporter& reporter);

}  // namespace fabmark::bench
