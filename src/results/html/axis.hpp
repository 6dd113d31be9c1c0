#pragma once

#include <string>
#include <vector>

namespace fabmark::results {

enum class Scale { log_bytes, log, linear };

/// Maps values to the range from 0 to 1, and chooses round values to label.
class Axis {
 public:
  struct Tick {
    double share;
    std::string label;
  };

  /// On a log scale, zero stands one step below the smallest other value.
  Axis(Scale scale, const std::vector<double>& values);

  double share(double value) const;
  std::vector<Tick> ticks() const;

 private:
  double place_of(double value) const;
  std::vector<double> tick_values() const;

  Scale scale_;
  double zero_ = 0;  ///< what stands in for zero on a log scale
  bool has_zero_ = false;
  double low_ = 0;
  double high_ = 0;
};

}  // namespace fabmark::results
