#pragma once

#include <functional>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

// Taking text apart and putting it together.
namespace fabmark {
inline namespace util {

using Words = std::vector<std::string_view>;

/// Text that is pasted from a web page or a mail has these for blanks.
inline constexpr std::string_view no_break_space = "\u00A0";

std::string_view trim(std::string_view text);
std::string_view without_prefix(std::string_view text, std::string_view prefix);
std::string lower_case(std::string_view text);
bool is_digits(std::string_view text);

/// What follows the first `marker`, trimmed.
std::optional<std::string_view> text_after(std::string_view text, std::string_view marker);

Words words_of(std::string_view text);

/// The pieces between separators, empty ones too, without the blanks around them.
Words split(std::string_view text, char separator);

/// `text` with the first string of each pair replaced by the second, in one pass: earlier pairs win, and a
/// replacement is not searched again.
std::string replaced(std::string_view text,
                     std::initializer_list<std::pair<std::string_view, std::string_view>> pairs);

/// The start of a user's text, short enough to quote in a message.
std::string excerpt(std::string_view text);

/// Valid UTF-8 on one line, without control characters: safe for a terminal.
std::string printable(std::string_view text);

/// The same for each line of a text.
std::string printable_lines(std::string_view text);

/// Adds `item` to `list`, after the separator if both hold something.
void append_item(std::string& list, std::string_view separator, std::string_view item);

inline void append_word(std::string& text, std::string_view word) { append_item(text, " ", word); }

/// The text of each item, with a separator between every two.
template <class Items, class Text = std::identity>
std::string joined(const Items& items, std::string_view separator, const Text& text_of = {}) {
  std::string text;
  std::string_view before;
  for (const auto& item : items) {
    text.append(before).append(std::invoke(text_of, item));
    before = separator;
  }
  return text;
}

}  // namespace util
}  // namespace fabmark
