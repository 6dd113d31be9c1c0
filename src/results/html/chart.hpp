#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "results/html/axis.hpp"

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

  struct Line {
    std::string name;
    std::size_t colour;
    std::vector<Point> points;
  };

  std::string title;
  std::string subtitle;
  std::string x_title;
  Scale x_scale = Scale::log_bytes;
  Scale y_scale = Scale::log;
  std::optional<double> reference;  ///< a horizontal line to draw, such as a speed-up of 1
  std::vector<Line> lines;
};

/// A <figure> with inline SVG, or nothing if no line has a point.
std::string chart_html(const Chart& chart);

}  // namespace fabmark::results
