#pragma once

#include <string>

#include "results/compare/result_set.hpp"

namespace fabmark::results {

/// A section of heat maps for each rail in the run's rows from fabmark-links.
std::string links_sections(const ResultSet& run, const std::string& title);

}  // namespace fabmark::results
