#include <algorithm>
#include <map>

#include "results/html/html.hpp"
#include "results/html/sections.hpp"

namespace fabmark::results {

namespace {

std::string caveat_list(std::span<const Series> all) {
  constexpr std::size_t most_caveats = 12;
  constexpr std::size_t most_rows_named = 4;
  struct Caveat {
    std::string_view text;
    std::size_t rows = 0;
    std::string first_rows;
  };
  std::map<std::string_view, Caveat> by_text;
  std::size_t rows = 0;
  for (const Series& series : all) {
    rows += series.entries.size();
    for (const ResultSet::Entry* entry : series.entries) {
      for (const std::string& text : entry->second.caveats) {
        Caveat& caveat = by_text.try_emplace(text, Caveat{text}).first->second;
        if (++caveat.rows > most_rows_named) continue;
        append_item(caveat.first_rows, ", ", row_name(series, entry->first));
      }
    }
  }
  if (by_text.empty()) return "";

  // Those that hold for the most rows come first, as the others may be left out.
  std::vector<Caveat> caveats;
  caveats.reserve(by_text.size());
  for (auto& [text, caveat] : by_text) caveats.push_back(std::move(caveat));
  std::stable_sort(caveats.begin(), caveats.end(),
                   [](const Caveat& a, const Caveat& b) { return a.rows > b.rows; });
  std::string html;
  for (const Caveat& caveat : std::span(caveats).first(std::min(caveats.size(), most_caveats))) {
    const std::string more =
        caveat.rows > most_rows_named ? fmt::format(" and {} more", caveat.rows - most_rows_named) : "";
    html += element("li", fmt::format("{} ({})", caveat.text,
                                      caveat.rows == rows ? "all rows" : caveat.first_rows + more));
  }
  return fmt::format("<ul class=\"caveats\">{}</ul>{}\n", html,
                     not_shown(caveats.size(), most_caveats, "caveats"));
}

}  // namespace

std::string warnings_on(std::span<const Series> all) {
  const bool wrong = std::ranges::any_of(all, [](const Series& series) {
    return std::ranges::any_of(series.entries, [](auto* entry) { return entry->second.wrong; });
  });
  return (wrong ? element("p", "Some of these rows had wrong data.", "wrong") : "") + caveat_list(all);
}

}  // namespace fabmark::results
