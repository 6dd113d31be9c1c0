#pragma once

#include <string>
#include <vector>

#include "bench/links/crew.hpp"
#include "bench/links/links.hpp"

namespace fabmark::bench {

/// Rank 0's part: has the crew measure all pairs, confirms the suspects, and reports. `common` holds the
/// provider and the size of the streamed messages.
void lead_survey(Job& job, const LinksOptions& options, Crew& crew, std::vector<std::string> hosts,
                 Result common);

}  // namespace fabmark::bench
