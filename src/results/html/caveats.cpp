#include <algorithm>
#include <map>

#include "results/document/html.hpp"
#include "results/html/sections.hpp"

namespace fabmark::results {

namespace {

std::string remark_list(std::span<const Series> all) {
  constexpr std::size_t most_remarks = 12;
  constexpr std::size_t most_rows_named = 4;
  struct Remark {
    std::string_view text;
    std::size_t rows = 0;
    std::string first_rows;
  };
  std::map<std::string_view, Remark> by_text;
  std::size_t rows = 0;
  for (const Series& series : all) {
    rows += series.entries.size();
    for (const ResultSet::Entry* entry : series.entries) {
      for (const std::string& text : entry->second.remarks) {
        Remark& remark = by_text.try_emplace(text, Remark{text}).first->second;
        if (++remark.rows > most_rows_named) continue;
        append_item(remark.first_rows, ", ", row_name(series, entry->first));
      }
    }
  }
  if (by_text.empty()) return "";

  // Those that hold for the most rows come first, as the others may be left out.
  std::vector<Remark> remarks;
  remarks.reserve(by_text.size());
  for (auto& [text, remark] : by_text) remarks.push_back(std::move(remark));
  std::stable_sort(remarks.begin(), remarks.end(),
                   [](const Remark& a, const Remark& b) { return a.rows > b.rows; });
  std::string html;
  for (const Remark& remark : std::span(remarks).first(std::min(remarks.size(), most_remarks))) {
    const std::string more =
        remark.rows > most_rows_named ? fmt::format(" and {} more", remark.rows - most_rows_named) : "";
    html += element("li", fmt::format("{} ({})", remark.text,
                                      remark.rows == rows ? "all rows" : remark.first_rows + more));
  }
  return fmt::format("<ul class=\"caveats\">{}</ul>{}\n", html,
                     not_shown(remarks.size(), most_remarks, "caveats"));
}

}  // namespace

std::string warnings_on(std::span<const Series> all) {
  const bool wrong = std::ranges::any_of(all, [](const Series& series) {
    return std::ranges::any_of(series.entries, [](auto* entry) { return entry->second.wrong; });
  });
  return (wrong ? element("p", "Some of these rows had wrong data.", "wrong") : "") + remark_list(all);
}

}  // namespace fabmark::results
