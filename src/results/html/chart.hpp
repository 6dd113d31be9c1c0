#pragma once

#include <cstddef>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "results/html/axis.hpp"
#include "util/text.hpp"

namespace fabmark::results {

/// The style sheet has this many colours for lines.
inline constexpr std::size_t line_colours = 8;

struct Chart {
  struct Point {
    double x;
    double y;
    double low;  ///< the band around the line
    double high;
  };

  /// Dots at `x` that reach from `low` to `high`.
  struct Dots {
    double x;
    double low;
    double high;
  };

  /// A ring that tells its text when the pointer is over it.
  struct Mark {
    double x;
    double y;
    std::string text;
  };

  /// A straight line through the middle of some launches.
  struct Fit {
    double x1;
    double y1;
    double x2;
    double y2;
  };

  /// An upright line, whose text is listed under the chart.
  struct Change {
    double x;
    std::string text;
    std::string_view style;
  };

  /// A minimum or maximum that holds at some x, whose text is listed under the chart.
  struct Limit {
    std::set<double> xs;
    double y;
    bool is_minimum;
    std::string text;
  };

  struct Line {
    std::string name;
    std::size_t place;  ///< in the legend
    std::vector<Point> points;
    std::string style = "c0";  ///< from line_styles()
  };

  std::string title;
  std::string subtitle;
  std::string x_title;
  Scale x_scale = Scale::log;
  Unit x_unit = Unit::bytes;
  Scale y_scale = Scale::log;
  Unit y_unit = Unit::microseconds;
  std::optional<double> reference;  ///< a horizontal line to draw, such as a speed-up of 1
  std::vector<Line> lines;
  bool has_legend = false;  ///< under the chart, for one that shares none with others
  std::vector<Dots> dots;   ///< by x, then by height
  std::vector<Mark> marks;
  std::vector<Mark> launches;  ///< drawn as dots
  std::vector<Fit> fits;
  std::vector<Change> changes;
  std::vector<Limit> limits;
};

/// The class that gives a back end its colour, which is the same on every page.
std::optional<std::string> colour_of_backend(std::string_view backend);

/// The classes of the lines of one legend, from their back ends. Lines of one back end differ in their
/// dashes.
std::vector<std::string> line_styles(const Words& backends);

/// The lines' names, each with a box that hides its line in the charts beside the legend.
std::string legend_html(std::span<const Chart::Line> lines);

/// A <figure> with inline SVG, or nothing if there is no point or dot to draw.
std::string chart_html(const Chart& chart);

}  // namespace fabmark::results
