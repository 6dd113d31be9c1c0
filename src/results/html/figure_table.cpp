#include <algorithm>

#include "results/document/document.hpp"
#include "results/document/html.hpp"
#include "results/html/sections.hpp"
#include "util/text.hpp"

namespace fabmark::results {
namespace {

/// Browsers become slow with more.
constexpr std::size_t most_table_rows = 2000;

constexpr std::array shown_metrics{"mean_us",    "min_us", "p50_us",   "p99_us",
                                   "p999_us",    "max_us", "mb_per_s", "min_stream_mb_per_s",
                                   "cpu_percent"};

std::string figure_row(const Series& series, const ResultSet::Entry& entry, const Words& columns) {
  const auto& [key, measurement] = entry;
  std::string cells = element("td", row_name(series, key));
  for (const std::string_view metric : columns) {
    const auto figure = measurement.median(metric);
    cells += element("td", figure ? figure_text(*figure) : "", "figure");
  }
  cells += measurement.wrong
               ? element("td", "wrong data", "wrong")
               : element("td", joined(measurement.remarks, "; "), measurement.remarks.empty() ? "" : "prose");
  return fmt::format("<tr>{}</tr>\n", cells);
}

}  // namespace

std::string figure_table(std::span<const Series> all) {
  Words columns(shown_metrics.begin(), shown_metrics.end());
  std::erase_if(columns, [&](std::string_view name) {
    const auto has_it = [&](const ResultSet::Entry* entry) {
      return entry->second.count(metric_named(name)) > 0;
    };
    return std::ranges::none_of(
        all, [&](const Series& series) { return std::ranges::any_of(series.entries, has_it); });
  });
  std::string html = "<tr><th>row</th>";
  for (const std::string_view name : columns) html += element("th", name, "figure");
  html += "<th>note</th></tr>\n";
  std::size_t rows = 0;
  for (const Series& series : all) {
    for (const ResultSet::Entry* entry : series.entries) {
      if (++rows <= most_table_rows) html += figure_row(series, *entry, columns);
    }
  }
  return scrolling_table(html) + not_shown(rows, most_table_rows, "rows");
}

}  // namespace fabmark::results
