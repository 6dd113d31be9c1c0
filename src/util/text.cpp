#include "util/text.hpp"

#include <algorithm>
#include <cctype>
#include <locale>

namespace fabmark {
inline namespace util {
namespace {

bool is_blank(char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; }

}  // namespace

std::string_view trim(std::string_view text) {
  while (!text.empty() && (is_blank(text.front()) || text.starts_with(no_break_space))) {
    text.remove_prefix(is_blank(text.front()) ? 1 : no_break_space.size());
  }
  while (!text.empty() && (is_blank(text.back()) || text.ends_with(no_break_space))) {
    text.remove_suffix(is_blank(text.back()) ? 1 : no_break_space.size());
  }
  return text;
}

std::string_view without_prefix(std::string_view text, std::string_view prefix) {
  return text.substr(text.starts_with(prefix) ? prefix.size() : 0);
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return lower;
}

bool is_digits(std::string_view text) {
  return !text.empty() && std::all_of(text.begin(), text.end(), [](char c) { return c >= '0' && c <= '9'; });
}

std::optional<std::string_view> text_after(std::string_view text, std::string_view marker) {
  const std::size_t start = text.find(marker);
  if (start == std::string_view::npos) return std::nullopt;
  return trim(text.substr(start + marker.size()));
}

Words words_of(std::string_view text) {
  Words words;
  for (text = trim(text); !text.empty(); text = trim(text.substr(words.back().size()))) {
    words.emplace_back(text.begin(), std::find_if(text.begin(), text.end(), is_blank));
  }
  return words;
}

Words split(std::string_view text, char separator) {
  Words pieces;
  while (true) {
    const std::size_t end = text.find(separator);
    pieces.push_back(trim(text.substr(0, end)));
    if (end == std::string_view::npos) return pieces;
    text.remove_prefix(end + 1);
  }
}

std::string replaced(std::string_view text,
                     std::initializer_list<std::pair<std::string_view, std::string_view>> pairs) {
  std::string result;
  while (!text.empty()) {
    const auto* pair = std::find_if(pairs.begin(), pairs.end(),
                                    [&](const auto& one) { return text.starts_with(one.first); });
    result += pair == pairs.end() ? text.substr(0, 1) : pair->second;
    text.remove_prefix(pair == pairs.end() ? 1 : pair->first.size());
  }
  return result;
}

std::string excerpt(std::string_view text) {
  constexpr std::size_t longest = 60;
  return printable(text.substr(0, longest)) + (text.size() > longest ? "..." : "");
}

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

std::string printable_lines(std::string_view text) {
  std::string shown;
  for (std::size_t end = 0; (end = text.find('\n')) != std::string_view::npos; text.remove_prefix(end + 1))
    shown += printable(text.substr(0, end)) + '\n';
  return shown + printable(text);
}

void append_item(std::string& list, std::string_view separator, std::string_view item) {
  list.append(list.empty() || item.empty() ? "" : separator).append(item);
}

}  // namespace util
}  // namespace fabmark
