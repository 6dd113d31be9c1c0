#pragma once

#include <vector>

#include "bench/p2p/control.hpp"
#include "bench/p2p/options.hpp"

namespace fabmark::bench {

/// What the plan and this side's -p, -f and -d ask of a provider.
transport::Requirement requirement_of(const RunConfig& config, const FabricOptions& fabric);

/// Both sides together: this side's end of each provider that both have, fastest first.
/// `share_memory` says that they could talk through shm. None is a UsageError.
std::vector<transport::Provider> common_providers(Control& control, const TwoHostOptions& options,
                                                  const RunConfig& config, bool share_memory);

/// Both sides together: `provider` with FI_HMEM if it reaches both their devices and neither wants staging.
/// Otherwise `provider` as it is, since FI_HMEM can slow it down for host memory.
transport::Provider agree_on_path(Control& control, const transport::Provider& provider,
                                  compute::Device& device, bool staged);

}  // namespace fabmark::bench
