#pragma once

#include "results/document/document.hpp"
#include "results/trend/trend.hpp"

namespace fabmark::results {

/// A section for each change, the oldest first. The document refers to `trend`.
VerdictDocument document_of(const Trend& trend);

}  // namespace fabmark::results
