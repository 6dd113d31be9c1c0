#include <algorithm>
#include <map>

#include "results/document/html.hpp"
#include "results/html/sections.hpp"

namespace fabmark::results {

std::string warnings_on(std::span<const Series> all) {
  constexpr std::size_t most_remarks = 12;
  constexpr std::size_t most_rows_named = 4;
  struct Remark {
    std::size_t rows = 0;
    std::string first_rows;
  };
  std::map<std::string_view, Remark> by_text;
  std::size_t rows = 0;
  bool wrong = false;
  for (const Series& series : all) {
    rows += series.entries.size();
    for (const ResultSet::Entry* entry : series.entries) {
      wrong = wrong || entry->second.wrong;
      for (const std::string& text : entry->second.remarks) {
        Remark& remark = by_text[text];
        if (++remark.rows <= most_rows_named)
          append_item(remark.first_rows, ", ", row_name(series, entry->first));
      }
    }
  }

  // Those that hold for the most rows come first, as the others may be left out.
  std::vector<std::pair<std::string_view, Remark>> remarks(by_text.begin(), by_text.end());
  std::ranges::stable_sort(remarks, std::greater(), [](const auto& one) { return one.second.rows; });
  std::string items;
  for (auto& [text, remark] : std::span(remarks).first(std::min(remarks.size(), most_remarks))) {
    if (remark.rows > most_rows_named)
      remark.first_rows += fmt::format(" and {} more", remark.rows - most_rows_named);
    items +=
        element("li", fmt::format("{} ({})", text, remark.rows == rows ? "all rows" : remark.first_rows));
  }
  return (wrong ? element("p", "Some of these rows had wrong data.", "slower") : "") +
         (items.empty() ? "" : fmt::format("<ul class=\"caveats\">{}</ul>\n", items)) +
         not_shown(remarks.size(), most_remarks, "caveats");
}

}  // namespace fabmark::results
