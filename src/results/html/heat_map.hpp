#pragma once

#include <string>

#include "results/compare/result_set.hpp"

namespace fabmark::results {

/// A section with the run's rows from fabmark-links as heat maps, or nothing if it has none.
std::string links_section(const ResultSet& run, const std::string& title);

}  // namespace fabmark::results
