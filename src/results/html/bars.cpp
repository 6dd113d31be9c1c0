#include "results/html/bars.hpp"

#include <algorithm>

#include "results/document/html.hpp"

namespace fabmark::results {

std::string BarChart::html() const {
  if (bars.empty()) return "";
  double longest = std::max(mark.value_or(0), 1e-9);
  for (const Bar& bar : bars) {
    double length = 0;
    for (const Part& part : bar.parts) length += std::max(part.length, 0.0);
    longest = std::max(longest, length);
  }
  const auto percent = [longest](double length) { return 98 * std::max(length / longest, 0.0); };
  const auto bar_html = [&](const Bar& bar) {
    std::string parts;
    double start = 0;
    for (const Part& part : bar.parts) {
      parts += fmt::format(R"(<i class="{}" style="left:{:.1f}%;width:{:.1f}%"></i>)", part.style, start,
                           percent(part.length));
      start += percent(part.length);
    }
    if (mark) parts += fmt::format(R"(<u style="left:{:.1f}%"></u>)", percent(*mark));
    std::string style = "bar";
    append_word(style, bar.style);
    return fmt::format(R"(<div class="{}" title="{}">{}{}{}</div>)", style, xml_text(bar.hover_text),
                       element("span", bar.name), element("b", bar.figure), parts);
  };
  return fmt::format("<figure><figcaption>{} {}</figcaption>{}</figure>\n", element("b", title),
                     xml_text(subtitle), joined(bars, "", bar_html));
}

}  // namespace fabmark::results
