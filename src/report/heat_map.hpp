#pragma once

#include <string>

#include "analysis/dataset.hpp"

namespace fabmark {

/// A section with the run's rows from fabmark-links as heat maps, or nothing if it has none.
std::string links_section(const Dataset& run, const std::string& title);

}  // namespace fabmark
