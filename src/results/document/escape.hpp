#pragma once

#include <string>
#include <string_view>

#include "util/text.hpp"

// Labels, host names and notes come from files, and must stay text wherever they are shown.
namespace fabmark::results {

/// Escaped for HTML and XML, in an element or a quoted attribute.
std::string xml_text(std::string_view text);

/// Escaped for GitHub's Markdown, also in a table's cell.
std::string markdown_text(std::string_view text);

}  // namespace fabmark::results
