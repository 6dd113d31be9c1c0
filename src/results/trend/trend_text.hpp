#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "results/compare/documents.hpp"
#include "results/trend/trend.hpp"

// The text of a trend, which each output format then escapes and lays out.
namespace fabmark::results {

struct ChangeText {
  std::string heading;  ///< "Step at 2026-03-01 02:00, run r1f"
  TextTable rows;
  std::vector<std::string> notes;
};

ChangeText text_of(const Change& change, const History& history, std::size_t most_rows);

/// Up to `most` changes: the worst verdict first, and then the latest.
std::vector<const Change*> worst_changes(const Trend& trend, std::size_t most);

std::string row_name(const RowHistory& row);

/// "20 rows in 180 launches, from 2026-01-01 to 2026-03-01"
std::string extent_of(const History& history);

/// "FAIL: 1 slower, 1 recovered"
std::string headline(const Trend& trend);

/// How to read the changes, and what could not be judged.
std::vector<std::string> remarks_on(const Trend& trend);

}  // namespace fabmark::results
