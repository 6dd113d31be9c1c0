#include "results/import/local_numbers.hpp"

#include <algorithm>
#include <array>

#include "util/text.hpp"

namespace fabmark::results {
namespace {

char other_mark(char mark) { return mark == '.' ? ',' : '.'; }

/// The length of the thousands separator that `text` starts with, or 0.
std::size_t separator_length(std::string_view text, char decimal_mark) {
  constexpr std::array<std::string_view, 5> separators{" ", "'", "\u00A0", "\u202F", "\u2019"};
  for (const std::string_view separator : separators) {
    if (text.starts_with(separator)) return separator.size();
  }
  return text.starts_with(other_mark(decimal_mark)) ? 1 : 0;
}

}  // namespace

bool mark_is_ambiguous(std::string_view number) {
  const std::size_t mark = number.find_first_of(".,");
  return mark <= 3 && number.size() == mark + 4 && number[0] != '0' && is_digits(number.substr(0, mark)) &&
         is_digits(number.substr(mark + 1));
}

std::optional<char> decimal_mark_shown_by(std::string_view number) {
  const std::size_t last = number.find_last_of(".,");
  if (last == std::string_view::npos || mark_is_ambiguous(number)) return std::nullopt;
  const bool repeated = number.find(number[last]) != last;
  return repeated ? other_mark(number[last]) : number[last];
}

std::string plain_number(std::string_view number, char decimal_mark) {
  std::string plain;
  for (std::string_view rest = number; !rest.empty();) {
    if (const std::size_t length = separator_length(rest, decimal_mark)) {
      rest.remove_prefix(length);
      const std::size_t digits = std::min(rest.find_first_not_of("0123456789"), rest.size());
      if (digits != 3 || !is_digits(plain)) return std::string(number);
    } else {
      plain += rest.front() == decimal_mark ? '.' : rest.front();
      rest.remove_prefix(1);
    }
  }
  return plain;
}

}  // namespace fabmark::results
