#pragma once

#include <span>
#include <string>

#include "results/compare/comparison.hpp"
#include "results/document/writers.hpp"
#include "results/html/limit_charts.hpp"
#include "results/html/traces.hpp"

namespace fabmark::results {

/// For a VerdictDocument's `charts`: the report of one run, with `limits` drawn on its charts.
std::string run_charts(const ResultSet& run, std::span<const DrawnLimit> limits);

/// The page of fabmark-report. Two runs are also compared, the first as BASE.
std::string report_page(std::span<const ResultSet> runs, const std::string& title,
                        const CompareOptions& options, const Traces& traces = {});

}  // namespace fabmark::results
