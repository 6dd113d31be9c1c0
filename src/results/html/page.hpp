#pragma once

#include <span>
#include <string>

#include "results/compare/comparison.hpp"
#include "results/html/traces.hpp"

namespace fabmark::results {

/// One HTML page that loads nothing and runs no script. Two runs are also compared, the first as BASE.
std::string report_page(std::span<const ResultSet> runs, const std::string& title,
                        const CompareOptions& options, const Traces& traces = {});

}  // namespace fabmark::results
