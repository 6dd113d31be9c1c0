#pragma once

#include <string>
#include <vector>

#include "bench/links/coordinator.hpp"
#include "bench/links/links.hpp"

namespace fabmark::bench {

/// Rank 0's part: measures all pairs, confirms the suspects, and reports. `common` holds the
/// provider and the size of the streamed messages.
void lead_survey(Job& job, const LinksOptions& options, Coordinator& coordinator,
                 std::vector<std::string> hosts, Result common);

}  // namespace fabmark::bench
