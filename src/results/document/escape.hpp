#pragma once

#include <string>
#include <string_view>

// Labels, host names and notes come from files, and must stay text wherever they are shown.
namespace fabmark::results {

/// Valid UTF-8 on one line, without control characters: safe for a terminal.
std::string printable(std::string_view text);

/// Escaped for HTML and XML, in an element or a quoted attribute.
std::string xml_text(std::string_view text);

/// Escaped for GitHub's Markdown, also in a table's cell.
std::string markdown_text(std::string_view text);

}  // namespace fabmark::results
