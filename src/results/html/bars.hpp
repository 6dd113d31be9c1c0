#pragma once

#include <optional>
#include <string>
#include <vector>

namespace fabmark::results {

/// A chart of lying bars. It is HTML and not SVG, so that a long name wraps.
struct BarChart {
  struct Part {
    double length;
    std::string style;  ///< a class that gives its colour
  };

  struct Bar {
    std::string name;
    std::string figure;  ///< at the right of the name
    std::vector<Part> parts;
    std::string style;
    std::string hover_text;
  };

  std::string title;
  std::string subtitle;
  std::vector<Bar> bars;
  std::optional<double> mark;  ///< an upright line through all bars

  /// A <figure>, or nothing without bars.
  std::string html() const;
};

}  // namespace fabmark::results
