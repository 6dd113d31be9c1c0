#pragma once

#include <vector>

#include "results/trend/history.hpp"

namespace fabmark::results {

/// Makes one history of a row and the row that replaced it, if they differ only in settings, domain,
/// algorithm or provider: a change of those is a likely cause of a step, and must not hide it. Rows that
/// differ only in the `ignored` columns are joined even if they take turns. A row that could continue
/// either of two others is joined to neither.
std::vector<RowHistory> join_rows(std::vector<RowHistory> rows, const KeyColumns& ignored);

}  // namespace fabmark::results
