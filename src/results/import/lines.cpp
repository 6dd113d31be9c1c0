#include "results/import/lines.hpp"

#include <algorithm>

namespace fabmark::results {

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

}  // namespace fabmark::results
