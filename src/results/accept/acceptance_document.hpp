#pragma once

#include "results/accept/acceptance.hpp"
#include "results/document/document.hpp"

namespace fabmark::results {

/// A line for each check; on the page, also the report of all rows with a chart for each limit.
VerdictDocument document_of(const Acceptance& acceptance);

}  // namespace fabmark::results
