#include "results/html/chart.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>

#include "results/document/html.hpp"
#include "util/text.hpp"

namespace fabmark::results {
namespace {

/// About how wide `text` is drawn in DejaVu Sans, which is among the widest of the systems' fonts.
double width_of(std::string_view text) {
  const auto narrow = std::ranges::count_if(
      text, [](char c) { return std::string_view(" .:/i").find(c) != std::string_view::npos; });
  return 8.5 * static_cast<double>(text.size()) - 4 * static_cast<double>(narrow);
}

/// The plot's place in a picture of 400 by 270, which is small enough for its text to be read on a phone.
struct Plot {
  static constexpr double width = 400;
  static constexpr double right = 380;
  static constexpr double top = 8;
  static constexpr double bottom = 230;

  Axis x_axis;
  Axis y_axis;
  double left = room_for(y_axis);

  static double room_for(const Axis& axis) {
    double widest = width_of("100 MB/s");
    for (const Axis::Tick& tick : axis.ticks()) widest = std::max(widest, width_of(tick.label));
    return widest + 6;
  }

  double x_at(double share) const { return left + share * (right - left); }
  static double y_at(double share) { return bottom - share * (bottom - top); }
  double x(double value) const { return x_at(x_axis.share(value)); }
  double y(double value) const { return y_at(y_axis.share(value)); }
  std::string coordinates(double at, double value) const {
    return fmt::format("{:.1f},{:.1f} ", x(at), y(value));
  }
};

/// Leaves out each tick whose label would touch the one before it, or the picture's edge. The tick of the
/// maximum is always kept.
std::vector<Axis::Tick> ticks_with_room(const Plot& plot) {
  const auto touch = [&](const Axis::Tick& a, const Axis::Tick& b) {
    return plot.x_at(b.share) - plot.x_at(a.share) < (width_of(a.label) + width_of(b.label)) / 2 + 5;
  };
  const std::vector<Axis::Tick> all = plot.x_axis.ticks();
  std::vector<Axis::Tick> kept;
  for (const Axis::Tick& tick : all) {
    if (plot.x_at(tick.share) + width_of(tick.label) / 2 > Plot::width) continue;
    if (tick.label == "max" && kept.size() > 1 && touch(kept.back(), tick)) kept.pop_back();
    if (kept.empty() || !touch(kept.back(), tick)) kept.push_back(tick);
  }
  return kept;
}

std::string grid_svg(const Plot& plot, const Chart& chart) {
  std::string svg;
  for (const Axis::Tick& tick : ticks_with_room(plot)) {
    svg += fmt::format(R"(<path class="grid" d="M{0:.1f} {1}V{2}"/><text x="{0:.1f}" y="{3}">{4}</text>)",
                       plot.x_at(tick.share), Plot::top, Plot::bottom, Plot::bottom + 16, tick.label);
  }
  for (const Axis::Tick& tick : plot.y_axis.ticks()) {
    svg += fmt::format(
        R"(<path class="grid" d="M{1:.1f} {0:.1f}H{2}"/><text class="end" x="{3:.1f}" y="{0:.1f}" dy="4">{4}</text>)",
        Plot::y_at(tick.share), plot.left, Plot::right, plot.left - 5, tick.label);
  }
  if (chart.reference) {
    svg += fmt::format(R"(<path class="level" d="M{:.1f} {:.1f}H{}"/>)", plot.left, plot.y(*chart.reference),
                       Plot::right);
  }
  return svg +
         fmt::format(
             R"(<text class="start" y="{0}">{1}</text><text class="end" x="{2}" y="{0}">{3}{4} →</text>)",
             Plot::bottom + 35, chart.y_scale == Scale::log ? "↑ log scale" : "", Plot::right, chart.x_title,
             chart.x_scale == Scale::log ? ", log scale" : "");
}

/// Its figure shows beside it under the pointer, or after a tap.
std::string point_svg(const Plot& plot, const Chart& chart, const Chart::Line& line,
                      const Chart::Point& point) {
  const double x = plot.x(point.x);
  const double y = plot.y(point.y);
  const std::string figure =
      fmt::format("{}: {}", plot.x_axis.label(point.x), with_unit(point.y, chart.y_unit));
  return fmt::format(
      R"(<g class="point" tabindex="-1"><circle cx="{0:.1f}" cy="{1:.1f}" r="2.6"><title>{2} at {3}</title></circle>)"
      R"(<text class="{4}" x="{0:.1f}" y="{5:.1f}">{3}</text></g>)",
      x, y, xml_text(line.name), figure, x > Plot::width / 2 ? "end" : "start", y < 30 ? y + 20 : y - 9);
}

std::string line_svg(const Plot& plot, const Chart& chart, const Chart::Line& line) {
  constexpr std::size_t most_dots = 100;
  std::string path;
  std::string band;
  std::string dots;
  for (const Chart::Point& point : line.points) {
    path += plot.coordinates(point.x, point.y);
    band += plot.coordinates(point.x, point.high);
    if (line.points.size() > most_dots) continue;
    dots += point_svg(plot, chart, line, point);
  }
  std::for_each(line.points.rbegin(), line.points.rend(),
                [&](const Chart::Point& point) { band += plot.coordinates(point.x, point.low); });
  // A line through two points would claim a trend that nothing shows.
  const std::string joins = line.points.size() > 2
                                ? fmt::format(R"(<polygon points="{}"/><polyline points="{}"/>)", band, path)
                                : "";
  return fmt::format("<g class=\"{} l{}\">{}{}</g>\n", line.style, line.place, joins, dots);
}

/// Dots that would overlap become one stroke, which bounds the picture's size.
std::string dots_svg(const Plot& plot, const Chart& chart) {
  std::string svg;
  for (auto dots = chart.dots.begin(); dots != chart.dots.end();) {
    const Chart::Dots first = *dots;
    double top = plot.y(first.high);
    for (++dots; dots != chart.dots.end() && dots->x == first.x && top - plot.y(dots->low) < 3; ++dots)
      top = plot.y(dots->high);
    // A stroke of no length is not drawn by every browser.
    svg +=
        fmt::format("M{:.1f} {:.0f}v-{:.0f}.1", plot.x(first.x), plot.y(first.low), plot.y(first.low) - top);
  }
  if (!svg.empty()) svg = fmt::format(R"(<path class="dots c0" d="{}"/>)", svg);
  for (const Chart::Mark& mark : chart.marks) {
    svg += fmt::format(R"(<circle class="ring" cx="{:.1f}" cy="{:.1f}" r="4.5">{}</circle>)", plot.x(mark.x),
                       plot.y(mark.y), element("title", mark.text));
  }
  return svg;
}

/// A dot for each launch. If there are very many, they get no hover text, and overlapping dots are merged.
std::string launches_svg(const Plot& plot, const Chart& chart) {
  constexpr std::size_t most_with_text = 400;
  if (chart.launches.size() > most_with_text) {
    std::set<std::string> dots;
    for (const Chart::Mark& launch : chart.launches)
      dots.insert(fmt::format("M{:.0f} {:.0f}v.1", plot.x(launch.x), plot.y(launch.y)));
    return fmt::format(R"(<path class="dots launch" d="{}"/>)", joined(dots, ""));
  }
  return joined(chart.launches, "", [&](const Chart::Mark& launch) {
    std::string text = with_unit(launch.x, chart.x_unit) + ": " + with_unit(launch.y, chart.y_unit);
    append_item(text, ", ", launch.text);
    return fmt::format(R"(<circle class="launch" cx="{:.1f}" cy="{:.1f}" r="2.4">{}</circle>)",
                       plot.x(launch.x), plot.y(launch.y), element("title", text));
  });
}

std::string changes_svg(const Plot& plot, const Chart& chart) {
  std::string svg;
  for (const Chart::Fit& fit : chart.fits) {
    svg += fmt::format(R"(<path class="fit" d="M{}L{}"/>)", plot.coordinates(fit.x1, fit.y1),
                       plot.coordinates(fit.x2, fit.y2));
  }
  for (const Chart::Change& change : chart.changes) {
    svg += fmt::format(R"(<path class="change {}" d="M{:.1f} {}V{}">{}</path>)", change.style,
                       plot.x(change.x), Plot::top, Plot::bottom, element("title", change.text));
  }
  return svg;
}

/// A line at each x of a limit, with a shade on the side that misses it.
std::string limit_svg(const Plot& plot, const Chart::Limit& limit) {
  constexpr double half_width = 11;
  const auto at_each_x = [&](const std::string& shape) {
    return joined(limit.xs, "", [&](double x) {
      return fmt::format("M{:.1f} {:.1f}h{}{}", plot.x(x) - half_width, plot.y(limit.y), 2 * half_width,
                         shape);
    });
  };
  const double edge = limit.is_minimum ? Plot::bottom : Plot::top;
  return fmt::format(R"(<path class="beyond" d="{}"/><path class="limit" d="{}">{}</path>)",
                     at_each_x(fmt::format("V{}h-{}z", edge, 2 * half_width)), at_each_x(""),
                     element("title", limit.text));
}

std::string notes_html(const Chart& chart) {
  std::string html;
  for (const Chart::Change& change : chart.changes) html += element("li", change.text, change.style);
  for (const Chart::Limit& limit : chart.limits) html += element("li", limit.text, "limit");
  return html.empty() ? "" : fmt::format("<ul class=\"notes\">{}</ul>", html);
}

}  // namespace

std::optional<std::string> colour_of_backend(std::string_view backend) {
  constexpr std::array<std::pair<std::string_view, const char*>, 4> colours{
      {{"hybrid", "c0"}, {"fabric", "c2"}, {"mpi", "c1"}, {"roofline", "c7"}}};
  const auto* found = std::ranges::find(colours, backend, &decltype(colours)::value_type::first);
  return found != colours.end() ? std::optional(found->second) : std::nullopt;
}

std::vector<std::string> line_styles(const Words& backends) {
  constexpr std::size_t dashes = 4;
  constexpr std::array other_colours{"c6", "c4", "c5", "c3"};
  std::vector<std::string> styles;
  std::map<std::string, std::size_t> lines;  // so far, by their back end's colour
  for (const std::string_view backend : backends) {
    const std::optional<std::string> colour = colour_of_backend(backend);
    const std::size_t nth = lines[colour.value_or("")]++;
    styles.push_back(colour ? fmt::format("{} d{}{}", *colour, nth % dashes, nth >= dashes ? " pale" : "")
                            : fmt::format("{} d{}", other_colours.at(nth % other_colours.size()),
                                          nth / other_colours.size()));
  }
  return styles;
}

std::string legend_html(std::span<const Chart::Line> lines) {
  std::string html;
  for (const Chart::Line& line : lines) {
    if (line.name.empty()) continue;
    html += fmt::format(R"(<li class="{} l{}"><label><input type="checkbox" checked="checked"/>)"
                        R"(<svg><polyline points="0,4 30,4"/></svg>{}</label></li>)",
                        line.style, line.place, xml_text(line.name));
  }
  return html.empty() ? "" : fmt::format("<ul class=\"legend\">{}</ul>\n", html);
}

std::string chart_html(const Chart& chart) {
  std::vector<double> xs;
  std::vector<double> ys;
  for (const Chart::Line& line : chart.lines) {
    for (const Chart::Point& point : line.points) {
      xs.push_back(point.x);
      ys.insert(ys.end(), {point.y, point.low, point.high});
    }
  }
  for (const Chart::Dots& dots : chart.dots) {
    xs.push_back(dots.x);
    ys.insert(ys.end(), {dots.low, dots.high});
  }
  for (const Chart::Mark& launch : chart.launches) {
    xs.push_back(launch.x);
    ys.push_back(launch.y);
  }
  if (xs.empty()) return "";
  if (chart.reference) ys.push_back(*chart.reference);
  for (const Chart::Fit& fit : chart.fits) ys.insert(ys.end(), {fit.y1, fit.y2});
  // The side that misses a limit needs room for its shade.
  for (const Chart::Limit& limit : chart.limits) ys.insert(ys.end(), {limit.y * 0.9, limit.y / 0.9});

  const Plot plot{Axis(chart.x_scale, chart.x_unit, xs), Axis(chart.y_scale, chart.y_unit, ys)};
  std::string svg =
      grid_svg(plot, chart) + dots_svg(plot, chart) + launches_svg(plot, chart) + changes_svg(plot, chart);
  for (const Chart::Limit& limit : chart.limits) svg += limit_svg(plot, limit);
  for (const Chart::Line& line : chart.lines) {
    if (!line.points.empty()) svg += line_svg(plot, chart, line);
  }
  return fmt::format(
      "<figure><figcaption><b>{0}</b> {1}</figcaption>\n"
      "<svg class=\"chart\" viewBox=\"0 0 400 270\" role=\"img\" aria-label=\"{0}\">{2}</svg>{3}</figure>\n",
      xml_text(chart.title), xml_text(chart.subtitle), svg,
      (chart.has_legend ? legend_html(chart.lines) : "") + notes_html(chart));
}

}  // namespace fabmark::results
