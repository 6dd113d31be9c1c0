#include "results/document/escape.hpp"

namespace fabmark::results {

std::string xml_text(std::string_view text) {
  return replaced(printable(text),
                  {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}, {"'", "&#39;"}});
}

std::string markdown_text(std::string_view text) {
  std::string escaped;
  for (const char c : xml_text(text)) {
    const bool in_entity = escaped.ends_with('&');
    if (!in_entity && std::string_view("\\`*_[]|~$!").find(c) != std::string_view::npos) escaped += '\\';
    escaped += c;
    // GitHub links "@name", "#12" and "https://" even after a backslash, but not across a zero-width space.
    if (c == '@' || (c == '#' && !in_entity) || escaped.ends_with(":/")) escaped += "&#8203;";
  }
  return escaped;
}

}  // namespace fabmark::results
