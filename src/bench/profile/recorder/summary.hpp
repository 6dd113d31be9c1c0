#pragma once

#include "bench/profile/recorder/tally.hpp"
#include "results/workload/workload.hpp"

namespace fabmark::bench {

/// The recording of all ranks as a workload. Groups that made the same calls share an operation.
results::Workload workload_of(const Recording& recording, int ranks, const std::string& program);

/// The screen for the user. `hosts` has one for each rank.
std::string profile_text(const Recording& recording, const results::Workload& workload,
                         const std::vector<std::string>& hosts);

}  // namespace fabmark::bench
