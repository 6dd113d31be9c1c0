#pragma once

#include <span>
#include <string>

#include "results/compare/comparison.hpp"
#include "results/html/limit_charts.hpp"
#include "results/html/traces.hpp"

namespace fabmark::results {

/// One HTML page that loads nothing and runs no script. `sections` is HTML, made with html.hpp and
/// timeline.hpp.
std::string html_page(const std::string& title, std::string_view sections);

/// The report of one run, with `limits` drawn on its charts. It begins with `verdicts`, a section in HTML.
std::string limits_page(const ResultSet& run, const std::string& title, std::string_view verdicts,
                        std::span<const DrawnLimit> limits);

/// The page of fabmark-report. Two runs are also compared, the first as BASE.
std::string report_page(std::span<const ResultSet> runs, const std::string& title,
                        const CompareOptions& options, const Traces& traces = {});

}  // namespace fabmark::results
