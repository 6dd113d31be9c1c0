#pragma once

#include "bench/p2p/loops/carrier.hpp"

namespace fabmark::bench {

/// Messages between device buffers that the link's provider cannot reach.
std::unique_ptr<Carrier> make_staged_carrier(Channel& channel);

}  // namespace fabmark::bench
