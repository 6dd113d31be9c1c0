#include "results/html/page.hpp"

#include <algorithm>

#include "results/compare/verdict_text.hpp"
#include "results/html/heat_map.hpp"
#include "results/html/html.hpp"
#include "results/html/sample_charts.hpp"
#include "results/html/scaling.hpp"
#include "results/html/sections.hpp"
#include "results/html/series.hpp"
#include "results/html/style.hpp"

namespace fabmark::results {
namespace {

std::string verdict_rows(std::span<const VerdictCells> rows) {
  const auto row_html = [](std::string_view tag, const auto& cells) {
    std::string html = element(tag, cells[0], cells[0]);  // the style sheet has a class for each verdict
    for (std::size_t i = 1; i < cells.size(); ++i)
      html += element(tag, cells[i], is_figure_cell(i) ? "figure" : "");
    return fmt::format("<tr>{}</tr>\n", html);
  };
  return scrolling_table(row_html("th", verdict_titles) +
                         joined(rows, "", [&](auto& cells) { return row_html("td", cells); }));
}

std::string verdict_section(const Comparison& comparison, const std::vector<std::string>& names) {
  constexpr std::size_t most_rows = 2000;
  constexpr std::size_t most_unfolded = 12;
  const VerdictTable table = verdict_table(comparison, most_rows);
  const std::span rows(table.rows);
  std::size_t unfolded = 0;
  while (unfolded < std::min(rows.size(), most_unfolded) &&
         comparison.verdicts[unfolded].verdict != Verdict::same)
    ++unfolded;

  std::string html = element("h2", headline(comparison), comparison.failed() ? "slower" : "faster");
  html += element("p", fmt::format("BASE is {}, and NEW is {}.{}", names[0], names[1],
                                   table.common.empty() ? "" : " All rows: " + table.common + "."));
  if (unfolded > 0) html += verdict_rows(rows.first(unfolded));
  if (unfolded < rows.size())
    html += folded(fmt::format("{} more rows", rows.size() - unfolded), verdict_rows(rows.subspan(unfolded)));
  html += not_shown(comparison.verdicts.size(), most_rows, "rows");
  for (const std::string& remark : remarks_on(comparison)) html += element("p", remark);
  return fmt::format("<section>{}</section>\n", html);
}

std::string verdicts_if_any(std::span<const ResultSet> runs, const CompareOptions& options) {
  if (runs.size() != 2) return "";
  try {
    return verdict_section(compare(runs[0], runs[1], options), run_names(runs));
  } catch (const UsageError&) {
    // Two runs with no row in common are simply drawn side by side.
    return "";
  }
}

std::string environment_cell(std::string_view column, const std::set<std::string>& values) {
  constexpr std::size_t most = 8;
  if (column == "started_at" && values.size() > 1) {
    return element("td", fmt::format("{} to {}", *values.begin(), *values.rbegin()), "prose");
  }
  const Words shown(values.begin(),
                    std::next(values.begin(), std::min<std::ptrdiff_t>(std::ssize(values), most)));
  return fmt::format("<td class=\"prose\">{}{}</td>", joined(shown, "<br/>", xml_text),
                     not_shown(values.size(), most, "values"));
}

std::string environment_section(const ResultSet& run, const std::string& title) {
  std::string rows = fmt::format("<tr><th>file</th>{}</tr>\n<tr><th>launches</th><td>{}</td></tr>\n",
                                 element("td", run.name(), "prose"), run.launches());
  for (const auto& [column, values] : run.environment()) {
    rows += fmt::format("<tr>{}{}</tr>\n", element("th", column), environment_cell(column, values));
  }
  return fmt::format("<section>{}{}</section>\n", element("h2", title), scrolling_table(rows));
}

std::string result_sections(std::span<const ResultSet> runs, const Traces& traces,
                            std::span<const DrawnLimit> limits) {
  const std::vector<std::string> names = run_names(runs);
  const auto heading = [&](std::string_view what, std::size_t run) {
    return runs.size() == 1 ? std::string(what) : fmt::format("{} of {}", what, names[run]);
  };
  std::string html;
  for (std::size_t i = 0; i < runs.size(); ++i) html += links_sections(runs[i], heading("Links", i), limits);
  html += scaling_sections(runs) + benchmark_sections(runs, traces, limits) + samples_section(traces, names);
  for (std::size_t i = 0; i < runs.size(); ++i)
    html += environment_section(runs[i], heading("Environment", i));
  return html;
}

}  // namespace

std::string html_page(const std::string& title, std::string_view sections) {
  return fmt::format(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8"/>
<meta name="viewport" content="width=device-width, initial-scale=1"/>
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'"/>
<title>{0}</title>
<style>{1}</style>
</head>
<body>
<h1>{0}</h1>
{2}</body>
</html>
)",
                     xml_text(title), report_style, sections);
}

std::string limits_page(const ResultSet& run, const std::string& title, std::string_view verdicts,
                        std::span<const DrawnLimit> limits) {
  return html_page(title,
                   std::string(verdicts) + limits_section(limits) + result_sections({&run, 1}, {}, limits));
}

std::string report_page(std::span<const ResultSet> runs, const std::string& title,
                        const CompareOptions& options, const Traces& traces) {
  return html_page(title, verdicts_if_any(runs, options) + result_sections(runs, traces, {}));
}

}  // namespace fabmark::results
