#include "results/html/limit_charts.hpp"

#include <algorithm>

#include "results/compare/verdict_text.hpp"
#include "results/html/html.hpp"

namespace fabmark::results {
namespace {

constexpr std::size_t most_bars = 6;

/// The bars are HTML and not SVG, so that a row's long name wraps.
std::string limit_chart(const DrawnLimit& limit) {
  if (limit.rows.empty()) return "";
  const auto excess = [&](const DrawnLimit::Row* row) {
    return limit.is_minimum ? limit.value - row->figure : row->figure - limit.value;
  };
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
  const KeyColumns shared = shared_columns(keys);
  const std::string bars = joined(rows, "", [&](const DrawnLimit::Row* row) {
    return fmt::format(
        R"(<div class="{}">{}{}<i style="width:{:.1f}%"></i><u style="left:{:.1f}%"></u></div>)",
        excess(row) > 0 ? "bar missed" : "bar", element("span", describe(row->key, shared)),
        element("b", figure_text(row->figure)), percent(row->figure), percent(limit.value));
  });
  return fmt::format(
      "<figure><figcaption>{} {} {} {}, missed by {} of {} row{}<br/>{}</figcaption>{}{}</figure>\n",
      element("b", limit.check), xml_text(limit.column), limit.is_minimum ? "at least" : "at most",
      figure_text(limit.value), missed, keys.size(), keys.size() == 1 ? "" : "s",
      xml_text(describe(keys.front()->without_size(), all_columns_but(shared))), bars,
      not_shown(keys.size(), most_bars, "rows"));
}

}  // namespace

std::string limits_section(std::span<const DrawnLimit> limits) {
  const std::string charts = joined(limits, "", limit_chart);
  if (charts.empty()) return "";
  return section_html("Limits", element("p", "The worst rows come first. The upright line is the limit.") +
                                    chart_grid(charts));
}

}  // namespace fabmark::results
