#pragma once

#include "bench/p2p/loops/delivery.hpp"

namespace fabmark::bench {

/// Messages between device buffers that the channel's provider cannot reach.
std::unique_ptr<Delivery> make_staged_delivery(Channel& channel);

}  // namespace fabmark::bench
