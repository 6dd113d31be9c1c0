#pragma once

#include <string>

#include "bench/p2p/protocol.hpp"
#include "bootstrap/socket.hpp"

// How a client is admitted: it gives its protocol version, and proves that it holds the server's token by
// answering a random challenge. The token itself is never sent. An empty `token` means that there is none.
namespace fabmark::bench {

/// The client's part. It throws if the server refuses.
void ask_admission(const Control& control, const std::string& token);

/// The server's part: waits for a client that passes, and logs the callers that do not. Each gets `timeout`
/// for a message, and none holds up another.
bootstrap::Socket admit_client(bootstrap::Listener& listener, const std::string& token, Duration timeout);

}  // namespace fabmark::bench
