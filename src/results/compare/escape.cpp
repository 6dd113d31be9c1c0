#include "results/compare/escape.hpp"

#include <algorithm>

namespace fabmark::results {
namespace {

/// The length of the well-formed UTF-8 character that `text` starts with, or 0 if it is not one to show.
std::size_t printable_length(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  if (lead < 0x80) return lead >= ' ' && lead != 0x7F ? 1 : 0;
  const std::size_t length = lead >= 0xF0 ? 4 : (lead >= 0xE0 ? 3 : 2);
  if (lead < 0xC2 || lead > 0xF4 || text.size() < length) return 0;
  char32_t code = lead & (0x7FU >> length);
  for (const char c : text.substr(1, length - 1)) {
    if ((c & 0xC0) != 0x80) return 0;
    code = code << 6U | (static_cast<char32_t>(c) & 0x3FU);
  }
  // The lower bounds exclude overlong forms and the C1 controls. XML forbids the two gaps.
  if (length == 2) return code >= 0xA0 ? 2 : 0;
  if (length == 3) return code >= 0x800 && (code < 0xD800 || code > 0xDFFF) && code < 0xFFFE ? 3 : 0;
  return code >= 0x10000 && code <= 0x10FFFF ? 4 : 0;
}

}  // namespace

std::string printable(std::string_view text) {
  std::string shown;
  while (!text.empty()) {
    const std::size_t length = printable_length(text);
    const bool is_blank = text[0] == '\n' || text[0] == '\r' || text[0] == '\t';
    shown += length > 0 ? text.substr(0, length) : std::string_view(is_blank ? " " : "\uFFFD");
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return shown;
}

std::string xml_text(std::string_view text) {
  std::string escaped;
  for (const char c : printable(text)) {
    // clang-format off
    switch (c) {
      case '&':  escaped += "&amp;"; break;
      case '<':  escaped += "&lt;"; break;
      case '>':  escaped += "&gt;"; break;
      case '"':  escaped += "&quot;"; break;
      case '\'': escaped += "&#39;"; break;
      default:   escaped += c;
    }
    // clang-format on
  }
  return escaped;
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
