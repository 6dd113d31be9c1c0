#pragma once

#include <string>

#include "results/compare/comparison.hpp"

namespace fabmark::results {

/// Lists every row whose verdict is not "same", and up to 200 of the others.
std::string terminal_verdicts(const Comparison& comparison);

/// Short enough for a comment on a pull request.
std::string markdown_verdicts(const Comparison& comparison);

/// A test case for each verdict.
std::string junit_verdicts(const Comparison& comparison);

std::string json_verdicts(const Comparison& comparison);

/// A key's columns as members of a JSON object, without the braces.
std::string json_key(const RowKey& key);

}  // namespace fabmark::results
