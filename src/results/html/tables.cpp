#include <algorithm>
#include <map>

#include "results/document/writers.hpp"
#include "results/html/sections.hpp"
#include "util/text.hpp"

namespace fabmark::results {

std::string figure_table(std::span<const Series> all) {
  Words columns{"mean_us",    "min_us", "p50_us",   "p99_us",
                "p999_us",    "max_us", "mb_per_s", "min_stream_mb_per_s",
                "cpu_percent"};
  std::erase_if(columns, [&](std::string_view name) {
    const auto has_it = [&](const ResultSet::Entry* entry) {
      return entry->second.count(metric_named(name)) > 0;
    };
    return std::ranges::none_of(
        all, [&](const Series& series) { return std::ranges::any_of(series.entries, has_it); });
  });
  VerdictTable table{{{"row"}}};
  for (const std::string_view name : columns)
    table.columns.push_back({std::string(name), VerdictTable::Content::figure});
  table.columns.push_back({"note", VerdictTable::Content::prose});
  for (const Series& series : all) {
    for (const ResultSet::Entry* entry : series.entries) {
      const auto& [key, measurement] = *entry;
      table.rows.push_back({{row_name(series, key)}, measurement.wrong ? Tone::bad : Tone::neutral});
      std::vector<std::string>& cells = table.rows.back().cells;
      for (const std::string_view metric : columns) {
        const auto figure = measurement.median(metric);
        cells.push_back(figure ? figure_text(*figure) : "");
      }
      cells.push_back(measurement.wrong ? "wrong data" : joined(measurement.remarks, "; "));
    }
  }
  return table_html(table);
}

std::string fastest_mpi_table(const Section& section, const std::vector<std::string>& runs) {
  // Algorithms compete within one run, where all else is equal.
  using TimesByAlgorithm = std::map<std::string, double>;
  std::map<std::pair<std::size_t, RowKey>, TimesByAlgorithm> by_size;
  for (const Series& series : section.series) {
    for (const ResultSet::Entry* entry : series.entries) {
      const auto& [key, measurement] = *entry;
      const double time = measurement.median("p50_us").value_or(0);
      if (key[KeyColumn::backend] == "mpi" && !key.step && time > 0 && !measurement.wrong &&
          !is_meaningless(measurement))
        by_size[{series.run, key.without({KeyColumn::algorithm})}][key[KeyColumn::algorithm]] = time;
    }
  }
  using enum VerdictTable::Content;
  VerdictTable table{{{"size"}, {"mpi's fastest algorithm"}, {"p50_us", figure}, {"over native", figure}}};
  for (const auto& [place, times] : by_size) {
    if (times.size() == 1) continue;
    std::string title = runs.size() > 1 ? runs[place.first] : "";
    append_word(title, row_name({.bytes = place.second.bytes}));
    const auto& [fastest, time] = *std::ranges::min_element(times, {}, &TimesByAlgorithm::value_type::second);
    const std::string gain =
        times.contains("native") ? fmt::format("{:.2f}x", times.at("native") / time) : "";
    table.rows.push_back({{title, fastest, figure_text(time), gain}});
  }
  return table_html(table);
}

}  // namespace fabmark::results
