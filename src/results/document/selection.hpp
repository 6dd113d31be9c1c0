#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "results/document/document.hpp"

// What the writers keep of a document that is too long for their format.
namespace fabmark::results {

/// The `most` rows or sections with the most important tones, in their own order.
template <class Item>
std::vector<const Item*> most_important(const std::vector<Item>& items, std::size_t most) {
  std::vector<const Item*> kept(items.size());
  std::ranges::transform(items, kept.begin(), [](const Item& item) { return &item; });
  std::ranges::stable_sort(kept, {}, &Item::tone);
  kept.resize(std::min(most, kept.size()));
  std::ranges::sort(kept);
  return kept;
}

/// `notes`, after a sentence on how many `things` were left out, if any were.
inline std::vector<std::string> with_left_out(std::size_t left_out, std::string_view things,
                                              std::vector<std::string> notes) {
  if (left_out > 0)
    notes.insert(notes.begin(),
                 fmt::format("{} more {} are not shown; --json has them all.", left_out, things));
  return notes;
}

struct ShownSection {
  ShownSection(const VerdictSection& section, std::size_t most_rows)
      : rows(most_important(section.table.rows, most_rows)),
        notes(with_left_out(section.table.rows_left_out + section.table.rows.size() - rows.size(), "rows",
                            section.notes)) {}

  std::vector<const VerdictTable::Row*> rows;
  std::vector<std::string> notes;
};

struct ShownDocument {
  ShownDocument(const VerdictDocument& document, std::size_t most_sections)
      : sections(most_important(document.sections, most_sections)),
        remarks(with_left_out(document.sections.size() - sections.size(), "sections", document.remarks)) {}

  std::vector<const VerdictSection*> sections;
  std::vector<std::string> remarks;
};

}  // namespace fabmark::results
