#include "results/document/escape.hpp"

#include <algorithm>
#include <locale>

#include "util/text.hpp"

namespace fabmark::results {

std::string printable(std::string_view text) {
  const auto& utf8 = std::use_facet<std::codecvt<char32_t, char8_t, std::mbstate_t>>(std::locale::classic());
  std::string shown;
  while (!text.empty()) {
    const auto* start = reinterpret_cast<const char8_t*>(text.data());
    const char8_t* next = start;
    std::mbstate_t state{};
    char32_t code = 0;  // stays 0 if the bytes are not UTF-8
    char32_t* decoded = nullptr;
    utf8.in(state, start, start + text.size(), next, &code, &code + 1, decoded);
    const std::string_view character =
        text.substr(0, std::max<std::size_t>(static_cast<std::size_t>(next - start), 1));
    const bool is_control = code < ' ' || (code >= 0x7F && code < 0xA0);
    const bool xml_forbids = (code >= 0xD800 && code <= 0xDFFF) || code == 0xFFFE || code == 0xFFFF;
    const bool is_blank = code == '\n' || code == '\r' || code == '\t';
    shown += is_blank ? " " : (is_control || xml_forbids ? "\uFFFD" : character);
    text.remove_prefix(character.size());
  }
  return shown;
}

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
