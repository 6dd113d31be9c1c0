#include "results/html/limit_charts.hpp"

#include <algorithm>

#include "results/document/html.hpp"
#include "results/html/axis.hpp"
#include "results/html/bars.hpp"
#include "results/html/series.hpp"

namespace fabmark::results {
namespace {

constexpr std::size_t most_bars = 6;

std::string limit_chart(const DrawnLimit& limit) {
  if (limit.rows.empty()) return "";
  const auto excess = [&](const DrawnLimit::Row* row) { return limit.excess(row->figure); };
  std::vector<const DrawnLimit::Row*> rows;
  std::vector<const RowKey*> keys;
  for (const DrawnLimit::Row& row : limit.rows) {
    rows.push_back(&row);
    keys.push_back(&row.key);
  }
  std::ranges::stable_sort(rows, std::greater(), excess);
  const auto missed = std::ranges::count_if(rows, [&](auto* row) { return excess(row) > 0; });
  rows.resize(std::min(rows.size(), most_bars));

  KeyColumns hidden = shared_columns(keys);
  hidden.erase(KeyColumn::benchmark);
  hidden.insert(KeyColumn::settings);
  BarChart chart{limit.check,
                 fmt::format("{}, missed by {} of {} figure{}", limit.text(), missed, keys.size(),
                             keys.size() == 1 ? "" : "s"),
                 {},
                 limit.value};
  for (const DrawnLimit::Row* row : rows) {
    chart.bars.push_back({row_name(row->key, hidden),
                          with_unit(row->figure, unit_of_column(limit.column)),
                          {{row->figure}},
                          excess(row) > 0 ? "missed" : "",
                          row_name(row->key)});
  }
  return chart.html();
}

}  // namespace

std::string DrawnLimit::text() const {
  return fmt::format("{} at {} {}", column, is_minimum ? "least" : "most",
                     with_unit(value, unit_of_column(column), 6));
}

std::string limits_section(std::span<const DrawnLimit> limits) {
  const std::string charts = joined(limits, "", limit_chart);
  if (charts.empty()) return "";
  const std::string key = fmt::format(
      "Up to {} of the rows that have a figure, from the worst on. The upright line is the limit.",
      most_bars);
  return section_html("Limits", element("p", key) + chart_grid(charts));
}

}  // namespace fabmark::results
