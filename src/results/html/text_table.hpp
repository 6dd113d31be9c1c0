#pragma once

#include "results/compare/documents.hpp"
#include "results/document/html.hpp"
#include "util/text.hpp"

namespace fabmark::results {

/// The first cell of a row that failed is red. Long cells wrap, so that the figures beside them stay in view.
inline std::string html_table(const TextTable& table) {
  const auto row_html = [&](std::string_view tag, const TextTable::Row& row) {
    std::string html = element(tag, row.cells[0], row.failed ? "slower" : "");
    for (std::size_t i = 1; i < row.cells.size(); ++i)
      html += element(tag, row.cells[i],
                      table.is_figure(i)         ? "figure"
                      : row.cells[i].size() > 20 ? "prose"
                                                 : "");
    return fmt::format("<tr>{}</tr>\n", html);
  };
  return scrolling_table(row_html("th", {table.titles}) +
                         joined(table.rows, "", [&](const auto& row) { return row_html("td", row); }));
}

}  // namespace fabmark::results
