#pragma once

#include <string>
#include <string_view>

#include "cli/terminal.hpp"
#include "results/document/document.hpp"

// A VerdictDocument in each format. Where a format cannot hold everything, it keeps the rows and sections
// with the most important tones, in their order, and says how many it left out. JUnit and JSON hold
// everything.
namespace fabmark::results {

/// The headline is the last line. A table has up to 200 routine rows, and all others.
std::string as_terminal_text(const VerdictDocument& document, const cli::Terminal& terminal = {});

/// For a comment on a pull request, which takes 65,536 characters: 30 sections, and 200 rows in a table.
std::string as_markdown(const VerdictDocument& document);

std::string as_junit(const VerdictDocument& document);
std::string as_json(const VerdictDocument& document);

/// Up to 50 sections, and 2,000 rows in a table, whose routine rows are folded.
std::string as_page(const VerdictDocument& document, const std::string& title);

/// One table of such a page.
std::string table_html(const VerdictTable& table);

/// One HTML page that loads nothing and runs no script. `sections` is HTML.
std::string html_page(const std::string& title, std::string_view sections);

}  // namespace fabmark::results
