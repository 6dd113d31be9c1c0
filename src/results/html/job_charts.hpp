#pragma once

#include <span>
#include <string>
#include <vector>

#include "results/html/series.hpp"

// The report's pictures of where time goes: in a profile, a replayed step and an overlapped collective.
namespace fabmark::results {

/// Whether the row is of fabmark-profile or fabmark-replay.
bool is_of_a_job(const RowKey& key);

/// A section for each run's profile, and one for its replay.
std::string job_sections(std::span<const ResultSet> runs);
std::vector<std::string> job_findings(std::span<const ResultSet> runs);

/// At the largest size, each series' computing and the communication that stays exposed. Nothing without
/// those.
std::string overlap_chart(std::span<const Series> all);

}  // namespace fabmark::results
