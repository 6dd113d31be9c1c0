#pragma once

#include <string>

#include "results/accept/acceptance.hpp"
#include "results/gate/verdict_outputs.hpp"

namespace fabmark::results {

/// A line, a test case or an object for each check.
std::string acceptance_text(const Acceptance& acceptance, VerdictFormat format);

/// The same lines above the report of all rows, with a chart for each limit.
std::string acceptance_page(const Acceptance& acceptance, const std::string& title);

}  // namespace fabmark::results
