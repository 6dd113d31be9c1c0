#pragma once

#include <span>
#include <string>

#include "results/compare/result_set.hpp"

namespace fabmark::results {

/// A section of charts for each benchmark, with its runs, providers and back ends overlaid. Benchmarks that
/// were run at one size only share a table.
std::string benchmark_sections(std::span<const ResultSet> runs);

}  // namespace fabmark::results
