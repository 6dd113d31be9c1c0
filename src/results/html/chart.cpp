#include "results/html/chart.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "results/compare/escape.hpp"
#include "results/compare/verdict_text.hpp"

namespace fabmark::results {
namespace {

/// The plot's place in a picture of 400 by 270, which is small enough for its text to be read on a phone.
struct Plot {
  static constexpr double left = 42;
  static constexpr double right = 392;
  static constexpr double top = 6;
  static constexpr double bottom = 230;

  Axis x_axis;
  Axis y_axis;

  static double x_at(double share) { return left + share * (right - left); }
  static double y_at(double share) { return bottom - share * (bottom - top); }
  double x(double value) const { return x_at(x_axis.share(value)); }
  double y(double value) const { return y_at(y_axis.share(value)); }
  std::string coordinates(double at, double value) const {
    return fmt::format("{:.1f},{:.1f} ", x(at), y(value));
  }
};

std::string grid_svg(const Plot& plot, const Chart& chart) {
  std::string svg;
  for (const Axis::Tick& tick : plot.x_axis.ticks()) {
    svg += fmt::format(R"(<path class="grid" d="M{0:.1f} {1}V{2}"/><text x="{0:.1f}" y="{3}">{4}</text>)",
                       Plot::x_at(tick.share), Plot::top, Plot::bottom, Plot::bottom + 16, tick.label);
  }
  for (const Axis::Tick& tick : plot.y_axis.ticks()) {
    svg += fmt::format(
        R"(<path class="grid" d="M{1} {0:.1f}H{2}"/><text class="end" x="{3}" y="{0:.1f}" dy="4">{4}</text>)",
        Plot::y_at(tick.share), Plot::left, Plot::right, Plot::left - 5, tick.label);
  }
  if (chart.reference) {
    svg += fmt::format(R"(<path class="level" d="M{} {:.1f}H{}"/>)", Plot::left, plot.y(*chart.reference),
                       Plot::right);
  }
  return svg +
         fmt::format(R"(<text x="{}" y="{}">{}</text>)", Plot::x_at(0.5), Plot::bottom + 34, chart.x_title);
}

std::string line_svg(const Plot& plot, const Chart::Line& line) {
  constexpr std::size_t most_dots = 100;
  std::string path;
  std::string band;
  std::string dots;
  for (const Chart::Point& point : line.points) {
    path += plot.coordinates(point.x, point.y);
    band += plot.coordinates(point.x, point.high);
    if (line.points.size() > most_dots) continue;
    dots += fmt::format(R"(<circle cx="{:.1f}" cy="{:.1f}" r="2.6"><title>{} at {:.0f}: {}</title></circle>)",
                        plot.x(point.x), plot.y(point.y), xml_text(line.name), point.x, figure_text(point.y));
  }
  std::for_each(line.points.rbegin(), line.points.rend(),
                [&](const Chart::Point& point) { band += plot.coordinates(point.x, point.low); });
  return fmt::format("<g class=\"c{}\"><polygon points=\"{}\"/><polyline points=\"{}\"/>{}</g>\n",
                     line.colour, band, path, dots);
}

}  // namespace

std::string chart_html(const Chart& chart) {
  std::vector<double> xs;
  std::vector<double> ys;
  for (const Chart::Line& line : chart.lines) {
    for (const Chart::Point& point : line.points) {
      xs.push_back(point.x);
      ys.insert(ys.end(), {point.y, point.low, point.high});
    }
  }
  if (xs.empty()) return "";
  if (chart.reference) ys.push_back(*chart.reference);

  const Plot plot{Axis(chart.x_scale, xs), Axis(chart.y_scale, ys)};
  std::string svg = grid_svg(plot, chart);
  for (const Chart::Line& line : chart.lines) {
    if (!line.points.empty()) svg += line_svg(plot, line);
  }
  return fmt::format(
      "<figure><figcaption><b>{0}</b> {1}</figcaption>\n"
      "<svg class=\"chart\" viewBox=\"0 0 400 270\" role=\"img\" aria-label=\"{0}\">{2}</svg></figure>\n",
      xml_text(chart.title), xml_text(chart.subtitle), svg);
}

}  // namespace fabmark::results
