#pragma once

#include "results/schema/result.hpp"

namespace fabmark::results {

/// Fills the fields of schema 3 in a row that has no columns for them: one of schema 1 or 2, of a CSV from
/// elsewhere, or of a printed table. No other code reads facts out of a note, a variant or the settings.
void derive_facts(Result& row);

}  // namespace fabmark::results
