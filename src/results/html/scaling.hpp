#pragma once

#include <span>
#include <string>

#include "results/compare/result_set.hpp"

namespace fabmark::results {

/// For each benchmark that `runs` have at one size on several numbers of ranks, its time against that number.
std::string scaling_sections(std::span<const ResultSet> runs);

}  // namespace fabmark::results
