#pragma once

#include <string>

#include "results/compare/comparison.hpp"

namespace fabmark::results {

/// Lists every row that is not the same, and the others too unless there are very many.
std::string terminal_verdicts(const Comparison& comparison);

/// Short enough for a comment on a pull request.
std::string markdown_verdicts(const Comparison& comparison);

/// A test case for each finding.
std::string junit_verdicts(const Comparison& comparison);

std::string json_verdicts(const Comparison& comparison);

}  // namespace fabmark::results
