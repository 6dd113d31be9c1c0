#include "results/html/page.hpp"

#include <algorithm>

#include "results/compare/comparison_document.hpp"
#include "results/document/html.hpp"
#include "results/html/findings.hpp"
#include "results/html/heat_map.hpp"
#include "results/html/job_charts.hpp"
#include "results/html/sample_charts.hpp"
#include "results/html/scaling.hpp"
#include "results/html/sections.hpp"
#include "results/html/series.hpp"

namespace fabmark::results {
namespace {

/// Any two files may be drawn together, such as two providers or two sweeps. So this is no gate: it has no
/// conclusion, and leaves out the rows that only one run has.
std::string comparison_if_any(std::span<const ResultSet> runs, const CompareOptions& options) {
  if (runs.size() != 2) return "";
  try {
    Comparison comparison = compare(runs[0], runs[1], options);
    const std::size_t unmatched = std::erase_if(comparison.verdicts, [](const RowVerdict& row) {
      return row.verdict == Verdict::missing || row.verdict == Verdict::added;
    });
    if (comparison.verdicts.empty()) return "";
    VerdictDocument document = document_of(comparison);
    const std::vector<std::string> names = run_names(runs);
    document.subject[0] = fmt::format("BASE is {}, and NEW is {}.", names[0], names[1]);
    if (unmatched > 0)
      document.remarks.push_back(
          fmt::format("Not compared: {} that only one run has.", count_text(unmatched, "row", "rows")));
    return section_html("NEW against BASE: " + document.summary,
                        paragraphs_of(document.subject) + table_html(document.sections[0].table) +
                            paragraphs_of(document.remarks) + paragraphs_of(document.findings));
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
  return section_html(title, scrolling_table(rows));
}

std::string result_sections(std::span<const ResultSet> runs, const Traces& traces,
                            std::span<const DrawnLimit> limits) {
  const std::vector<std::string> names = run_names(runs);
  const auto heading = [&](std::string_view what, std::size_t run) {
    return runs.size() == 1 ? std::string(what) : fmt::format("{} of {}", what, names[run]);
  };
  std::string html;
  for (std::size_t i = 0; i < runs.size(); ++i) html += links_sections(runs[i], heading("Links", i), limits);
  html += job_sections(runs) + scaling_sections(runs) + benchmark_sections(runs, traces, limits) +
          samples_section(traces, names);
  for (std::size_t i = 0; i < runs.size(); ++i)
    html += environment_section(runs[i], heading("Environment", i));
  return html;
}

}  // namespace

std::string run_charts(const ResultSet& run, std::span<const DrawnLimit> limits) {
  return limits_section(limits) + result_sections({&run, 1}, {}, limits);
}

std::string report_page(std::span<const ResultSet> runs, const std::string& title,
                        const CompareOptions& options, const Traces& traces) {
  const std::vector<std::string> findings = report_findings(runs);
  const std::string opening =
      findings.empty() ? "" : section_html("Findings", paragraphs_of(findings, "advice"));
  return html_page(title, opening + comparison_if_any(runs, options) + result_sections(runs, traces, {}));
}

}  // namespace fabmark::results
