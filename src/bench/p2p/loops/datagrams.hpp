#pragma once

#include "bench/p2p/loops/loop.hpp"

namespace fabmark {

Areas datagram_areas(const RunPlan& plan, const ProviderLimits& limits);

/// Ping-pong, windows and streams on an endpoint that may lose any message.
std::unique_ptr<Loop> make_datagram_loop(Link& link);

}  // namespace fabmark
