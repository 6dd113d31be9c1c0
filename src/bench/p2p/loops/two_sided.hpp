#pragma once

#include "bench/p2p/loops/loop.hpp"

namespace fabmark::bench {

/// The patterns in which the receiver takes part: ping-pong, acknowledged windows and streams.
std::unique_ptr<Loop> make_two_sided_loop(Channel& channel);

}  // namespace fabmark::bench
