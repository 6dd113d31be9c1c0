#pragma once

#include "results/accept/acceptance.hpp"
#include "results/document/document.hpp"

// The short form of an acceptance, for a terminal and for the page's first sheet.
namespace fabmark::results {

/// The date, the nodes and the speed that was bought, as far as they are known.
std::string delivery_text(const Acceptance& acceptance);

/// Each check's worst figure and its limit, in the unit that the limit was given in.
VerdictTable brief_table(const Acceptance& acceptance);

/// HTML: the heat map of the links, and a bar for each check with its share of its limit.
std::string sheet_charts(const Acceptance& acceptance, std::span<const DrawnLimit> limits);

}  // namespace fabmark::results
