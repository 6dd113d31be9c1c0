#pragma once

#include "bench/p2p/loops/loop.hpp"

namespace fabmark::bench {

BufferSizes datagram_buffer_sizes(const RunConfig& config, const transport::ProviderLimits& limits);

/// Ping-pong, windows and streams on an endpoint that may lose any message.
std::unique_ptr<Loop> make_datagram_loop(Channel& channel);

}  // namespace fabmark::bench
