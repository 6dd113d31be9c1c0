#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace fabmark {

using Words = std::vector<std::string_view>;

/// Text that is pasted from a web page or a mail has these for blanks.
inline constexpr std::string_view no_break_space = "\u00A0";

std::string_view trim(std::string_view text);
std::string lower_case(std::string_view text);
Words words_of(std::string_view text);
bool is_digits(std::string_view text);

/// Adds `word` to `text`, after a blank if both hold something.
void append_word(std::string& text, std::string_view word);

/// What follows the first `marker`, trimmed.
std::optional<std::string_view> text_after(std::string_view text, std::string_view marker);

/// Enough of a user's text to find it by, for a message.
std::string excerpt(std::string_view text);

struct Line {
  std::string_view text;  ///< with its line ending
  std::size_t number = 0;

  /// Only the last line of a file can lack its ending.
  bool ended() const { return text.ends_with('\n') || text.ends_with('\r'); }
};

/// The lines of a text from Unix, Windows or an old Mac.
class Lines {
 public:
  explicit Lines(std::string_view text)
      : rest_(text), ending_(text.find('\n') == std::string_view::npos ? '\r' : '\n') {}

  std::optional<Line> next();

 private:
  std::string_view rest_;
  char ending_;
  std::size_t number_ = 0;
};

}  // namespace fabmark
