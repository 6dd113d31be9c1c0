#pragma once

#include <fmt/core.h>

#include <string>
#include <string_view>
#include <vector>

#include "results/document/escape.hpp"
#include "util/text.hpp"

namespace fabmark::results {

/// An element that holds `text`, escaped. Styles are "slower" (red), "faster" (green) and "unclear" (amber),
/// and for a table's cell "figure" (at the right) and "prose" (which wraps).
inline std::string element(std::string_view tag, std::string_view text, std::string_view style = "") {
  return fmt::format("<{0}{1}>{2}</{0}>", tag, style.empty() ? "" : fmt::format(" class=\"{}\"", style),
                     xml_text(text));
}

inline std::string paragraphs_of(const std::vector<std::string>& texts, std::string_view style = "") {
  return joined(texts, "", [&](const std::string& text) { return element("p", text, style); });
}

/// A panel of the page. `contents` is HTML.
inline std::string section_html(std::string_view heading, std::string_view contents,
                                std::string_view heading_style = "") {
  return fmt::format("<section>{}{}</section>\n", element("h2", heading, heading_style), contents);
}

/// Every chart stands in such a grid, which gives all of them one width and so one text size. `charts` is
/// HTML.
inline std::string chart_grid(std::string_view charts) {
  return fmt::format("<div class=\"charts\">{}</div>", charts);
}

/// A table that scrolls by itself where the page is too narrow for it. `rows` is HTML.
inline std::string scrolling_table(std::string_view rows) {
  return fmt::format("<div class=\"scroll\"><table>\n{}</table></div>\n", rows);
}

/// A part that is collapsed until the reader opens it. `contents` is HTML.
inline std::string folded(std::string_view summary, std::string_view contents) {
  return fmt::format("<details>{}{}</details>\n", element("summary", summary), contents);
}

/// Says how many of `count` things a limit of `most` has left out, if any.
inline std::string not_shown(std::size_t count, std::size_t most, std::string_view things) {
  return count <= most ? "" : element("p", fmt::format("{} more {} are not shown.", count - most, things));
}

}  // namespace fabmark::results
