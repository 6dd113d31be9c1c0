#pragma once

#include <array>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "results/compare/comparison.hpp"

// The text of a comparison, which each output format then escapes and lays out.
namespace fabmark::results {

inline constexpr auto verdict_titles = std::to_array<std::string_view>(
    {"verdict", "row", "metric", "base", "new", "ratio", "95% interval", "launches", "note"});

using VerdictCells = std::array<std::string, verdict_titles.size()>;

constexpr bool is_figure_cell(std::size_t index) { return index >= 3 && index <= 7; }

struct VerdictTable {
  std::string common;  ///< what all rows have in common; their names leave it out
  std::vector<VerdictCells> rows;
  std::size_t left_out = 0;
};

/// The first `most` verdicts.
VerdictTable verdict_table(const Comparison& comparison, std::size_t most);

VerdictCells cells_of(const RowVerdict& row, const KeyColumns& hidden = {});

/// "FAIL: 1 slower, 19 same"
std::string headline(const Comparison& comparison);

/// How the verdicts were reached, and what differs between the sides.
std::vector<std::string> remarks_on(const Comparison& comparison);

/// A measured value with about four digits. Only extreme values get an exponent.
std::string figure_text(double value);

}  // namespace fabmark::results
