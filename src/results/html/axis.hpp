#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace fabmark::results {

enum class Scale { log, linear };

/// What an axis's values are.
enum class Unit {
  number,
  step,
  ranks,
  bytes,
  microseconds,
  mb_per_s,
  factor,
  share,       ///< 1 is shown as 100%
  date,        ///< seconds since 1970
  percentile,  ///< p is given as 1 / (1 - p), so p99 as 100. The axis's largest value stands for the maximum
};

/// A size exactly, in the largest unit that divides it: "1 MiB", "1500 B".
std::string size_text(std::uint64_t bytes);

/// The unit of a CSV column's values.
Unit unit_of_column(std::string_view column);

/// A value with its unit, in which no prefix can be mistaken: "10 ms", "1 MiB", "2 GB/s".
std::string with_unit(double value, Unit unit, int digits = 4);

/// Maps values to the range from 0 to 1, and chooses round values to label.
class Axis {
 public:
  struct Tick {
    double share;
    std::string label;
  };

  /// On a log scale, zero stands one step below the smallest other value.
  Axis(Scale scale, Unit unit, const std::vector<double>& values);

  double share(double value) const;
  std::vector<Tick> ticks() const;
  std::string label(double value) const;

 private:
  double place_of(double value) const;
  std::vector<double> tick_values() const;

  Scale scale_;
  Unit unit_;
  double largest_ = 0;
  std::set<double> measured_;  ///< the sizes or numbers of ranks that have a point
  double zero_ = 0;            ///< what stands in for zero on a log scale
  bool has_zero_ = false;
  double low_ = 0;
  double high_ = 0;
};

}  // namespace fabmark::results
