#include "import/text.hpp"

#include <algorithm>
#include <cctype>

namespace fabmark {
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

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return lower;
}

Words words_of(std::string_view text) {
  Words words;
  for (text = trim(text); !text.empty(); text = trim(text.substr(words.back().size()))) {
    words.emplace_back(text.begin(), std::find_if(text.begin(), text.end(), is_blank));
  }
  return words;
}

bool is_digits(std::string_view text) {
  return !text.empty() && std::all_of(text.begin(), text.end(), [](char c) { return c >= '0' && c <= '9'; });
}

void append_word(std::string& text, std::string_view word) {
  text.append(text.empty() || word.empty() ? "" : " ").append(word);
}

std::optional<std::string_view> text_after(std::string_view text, std::string_view marker) {
  const std::size_t start = text.find(marker);
  if (start == std::string_view::npos) return std::nullopt;
  return trim(text.substr(start + marker.size()));
}

std::string excerpt(std::string_view text) {
  constexpr std::size_t longest = 60;
  std::string shown(text.substr(0, longest));
  std::replace_if(
      shown.begin(), shown.end(), [](unsigned char c) { return c < ' '; }, ' ');
  return text.size() > longest ? shown + "..." : shown;
}

std::optional<Line> Lines::next() {
  if (rest_.empty()) return std::nullopt;
  const std::string_view text = rest_.substr(0, std::min(rest_.find(ending_), rest_.size() - 1) + 1);
  rest_.remove_prefix(text.size());
  return Line{text, ++number_};
}

}  // namespace fabmark
