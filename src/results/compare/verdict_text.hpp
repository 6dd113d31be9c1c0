#pragma once

#include <array>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "results/compare/comparison.hpp"

// A comparison in words, which each format then escapes and lays out.
namespace fabmark::results {

inline constexpr auto finding_titles = std::to_array<std::string_view>(
    {"verdict", "row", "metric", "base", "new", "ratio", "95% interval", "launches", "note"});

using FindingCells = std::array<std::string, finding_titles.size()>;

constexpr bool is_figure_cell(std::size_t place) { return place >= 3 && place <= 7; }

struct VerdictTable {
  std::string common;  ///< what all rows share, which their names leave out
  std::vector<FindingCells> rows;
  std::vector<Verdict> verdicts;
  std::size_t left_out = 0;
};

/// The first `most` findings.
VerdictTable verdict_table(const Comparison& comparison, std::size_t most);

FindingCells cells_of(const Finding& finding, Traits hidden = {});

/// "FAIL: 1 slower, 19 same"
std::string headline(const Comparison& comparison);

/// How the verdicts were reached, and what differs between the sides.
std::vector<std::string> remarks_on(const Comparison& comparison);

/// Four digits or so, without an exponent in the range that measurements have.
std::string figure_text(double value);

}  // namespace fabmark::results
