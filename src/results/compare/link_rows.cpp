#include "results/compare/link_rows.hpp"

#include "util/text.hpp"

namespace fabmark::results {

std::string LinkVariant::text() const { return fmt::format("{} {} -> {}", name_of(figure), from, to); }

std::optional<LinkVariant> LinkVariant::of(const RowKey& key) {
  if (key[KeyColumn::benchmark] != links_benchmark) return std::nullopt;
  const Words words = words_of(key[KeyColumn::variant]);
  if (words.size() != 4 || words[2] != "->") return std::nullopt;
  for (const LinkFigure figure : all_of_enum<LinkFigure>()) {
    if (words[0] == name_of(figure)) return LinkVariant{figure, words[1], words[3]};
  }
  return std::nullopt;
}

}  // namespace fabmark::results
