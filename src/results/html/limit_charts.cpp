#include "results/html/limit_charts.hpp"

#include <algorithm>

#include "results/document/html.hpp"
#include "results/html/axis.hpp"
#include "results/html/series.hpp"

namespace fabmark::results {
namespace {

constexpr std::size_t most_bars = 6;

/// The bars are HTML and not SVG, so that a row's long name wraps.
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

  const double longest = std::max({limit.value, rows.front()->figure, rows.back()->figure, 1e-9});
  const auto percent = [&](double figure) { return 98 * std::max(figure / longest, 0.0); };
  KeyColumns hidden = shared_columns(keys);
  hidden.erase(KeyColumn::benchmark);
  hidden.insert(KeyColumn::settings);
  const std::string bars = joined(rows, "", [&](const DrawnLimit::Row* row) {
    return fmt::format(
        R"(<div class="{}" title="{}">{}{}<i style="width:{:.1f}%"></i><u style="left:{:.1f}%"></u></div>)",
        excess(row) > 0 ? "bar missed" : "bar", xml_text(row_name(row->key)),
        element("span", row_name(row->key, hidden)),
        element("b", with_unit(row->figure, unit_of_column(limit.column))), percent(row->figure),
        percent(limit.value));
  });
  const std::string caption = fmt::format("{}, missed by {} of {} figure{}", limit.text(), missed,
                                          keys.size(), keys.size() == 1 ? "" : "s");
  return fmt::format("<figure><figcaption>{} {}</figcaption>{}</figure>\n", element("b", limit.check),
                     xml_text(caption), bars);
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
