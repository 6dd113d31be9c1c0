#include <algorithm>
#include <array>

#include "results/document/html.hpp"
#include "results/document/selection.hpp"
#include "results/document/style.hpp"
#include "results/document/writers.hpp"
#include "util/text.hpp"

namespace fabmark::results {
namespace {

std::string_view style_of(Tone tone) {
  return std::array{"slower", "unclear", "faster", "", ""}[static_cast<std::size_t>(tone)];
}

std::string_view style_of(VerdictTable::Content content) {
  return std::array{"", "figure", "prose"}[static_cast<std::size_t>(content)];
}

std::string rows_html(const VerdictTable& table, const std::vector<const VerdictTable::Row*>& rows) {
  if (rows.empty()) return "";
  std::string html = "<tr>";
  for (const auto& column : table.columns) html += element("th", column.title, style_of(column.content));
  for (const VerdictTable::Row* row : rows) {
    html += "</tr>\n<tr>" + element("td", row->cells[0], style_of(row->tone));
    for (std::size_t i = 1; i < row->cells.size(); ++i)
      html += element("td", row->cells[i], style_of(table.columns[i].content));
  }
  return scrolling_table(html + "</tr>\n");
}

}  // namespace

std::string table_html(const VerdictTable& table) {
  constexpr std::size_t most_rows = 2000;  // browsers become slow with more
  std::vector<const VerdictTable::Row*> open;
  std::vector<const VerdictTable::Row*> routine;
  for (const auto* row : most_important(table.rows, most_rows))
    (row->tone == Tone::routine ? routine : open).push_back(row);
  std::string html = rows_html(table, open);
  if (!routine.empty())
    html += folded(count_text(routine.size(), "more row", "more rows"), rows_html(table, routine));
  return html + not_shown(table.rows.size() + table.rows_left_out, open.size() + routine.size(), "rows");
}

std::string as_page(const VerdictDocument& document, const std::string& title) {
  constexpr std::size_t most_sections = 50;
  constexpr std::array tones{Tone::good, Tone::doubtful, Tone::doubtful, Tone::bad};  // for each Conclusion
  const ShownDocument shown(document, most_sections);
  const std::string opening = paragraphs_of(document.findings, "finding") + paragraphs_of(document.subject);
  std::string first;
  std::string others;
  for (const VerdictSection* section : shown.sections) {
    const std::string html = table_html(section->table) + paragraphs_of(section->notes) +
                             (section->charts ? section->charts() : "");
    if (section->heading.empty()) {
      first += html;
    } else {
      others += section_html(section->heading, html, style_of(section->tone));
    }
  }
  const std::string_view style = style_of(tones[static_cast<std::size_t>(document.conclusion)]);
  const std::string rest = others + (document.charts ? document.charts() : "");
  const std::string remarks = paragraphs_of(shown.remarks);
  if (!document.sheet)
    return html_page(title, section_html(document.headline(), opening + first + remarks, style) + rest);
  const std::string next_step = document.next_step.empty() ? ""
                                                           : element("h3", "What to do next") +
                                                                 element("p", document.next_step, "advice");
  return html_page(
      title,
      fmt::format("<section class=\"sheet\">{}{}{}{}{}{}</section>\n",
                  document.caption.empty() ? "" : element("p", document.caption, "advice"),
                  element("h2", document.headline(), style), opening, document.sheet(), remarks, next_step) +
          (first.empty() ? "" : section_html("All figures", first)) + rest);
}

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

}  // namespace fabmark::results
