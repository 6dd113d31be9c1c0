#pragma once

#include "results/compare/comparison.hpp"
#include "results/document/document.hpp"

namespace fabmark::results {

/// One section, with a row for each verdict. The comparison must outlive the document.
VerdictDocument document_of(const Comparison& comparison);

}  // namespace fabmark::results
