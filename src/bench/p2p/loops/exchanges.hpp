#pragma once

#include "bench/p2p/loops/loop.hpp"

namespace fabmark {

/// The patterns in which the receiver takes part: ping-pong, acknowledged windows and streams.
std::unique_ptr<Loop> make_exchange_loop(Link& link);

}  // namespace fabmark
