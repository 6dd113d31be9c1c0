#pragma once

#include "bench/p2p/options.hpp"
#include "bootstrap/socket.hpp"
#include "util/error.hpp"

namespace fabmark::bench {

/// Listens, and serves one client, or with --keep-listening all of them.
ExitStatus run_server(const TwoHostOptions& options);

/// The server of --local, on a connection that is already made. It leaves all printing to the client.
ExitStatus serve_locally(bootstrap::Socket socket, const TwoHostOptions& options);

}  // namespace fabmark::bench
