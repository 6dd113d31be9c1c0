#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "util/text.hpp"

namespace fabmark::results {

/// The start of a user's text, short enough to quote in a message.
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

}  // namespace fabmark::results
