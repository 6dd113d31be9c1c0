#pragma once

#include <span>
#include <string>
#include <vector>

#include "results/compare/result_set.hpp"

namespace fabmark::results {

/// What a report shows, in a few sentences: who wins where, cliffs between neighbouring sizes, the share of
/// the links' limit, and what overlap and a replayed step gain.
std::vector<std::string> report_findings(std::span<const ResultSet> runs);

}  // namespace fabmark::results
