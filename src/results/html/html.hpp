#pragma once

#include <fmt/core.h>

#include <string>
#include <string_view>

#include "results/compare/escape.hpp"

namespace fabmark::results {

/// An element that holds `text`, escaped.
inline std::string element(std::string_view tag, std::string_view text, std::string_view style = "") {
  return fmt::format("<{0}{1}>{2}</{0}>", tag, style.empty() ? "" : fmt::format(" class=\"{}\"", style),
                     xml_text(text));
}

/// A table that scrolls by itself where the page is too narrow for it. `rows` is HTML.
inline std::string scrolling_table(std::string_view rows) {
  return fmt::format("<div class=\"scroll\"><table>\n{}</table></div>\n", rows);
}

/// Folded away until the reader asks for it. `contents` is HTML.
inline std::string folded(std::string_view summary, std::string_view contents) {
  return fmt::format("<details>{}{}</details>\n", element("summary", summary), contents);
}

}  // namespace fabmark::results
