#pragma once

#include <bitset>
#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "results/compare/metric.hpp"
#include "results/schema/row_key.hpp"
#include "results/trend/launch_time.hpp"

namespace fabmark::results {

struct DatedLaunch : Launch {
  LaunchTime time;
  bool wrong = false;  ///< some row had wrong data
};

/// A bit for each Caveat, since there may be millions of points.
using CaveatBits = std::bitset<names_of(Caveat{}).size()>;

/// One row through all the launches that have it, or all the sizes of one benchmark together.
struct RowHistory {
  struct Point {
    std::size_t launch;   ///< its place in History::launches
    double cost;          ///< the logarithm of a time, or of the inverse of a rate
    std::size_t key = 0;  ///< its place in `keys`
    CaveatBits caveats;
  };

  std::vector<RowKey> keys;  ///< several if the row's settings, algorithm, provider or domain changed
  const Metric* metric = nullptr;
  std::vector<Point> points;  ///< the oldest first, and never empty
  bool all_sizes = false;     ///< if so, a cost is relative to the medians of the single rows
  std::size_t curve = 0;      ///< the same number for all sizes of a benchmark

  /// The first point of each night, and then the number of points. A night is a group of launches with a long
  /// pause before and after it. Its launches may share their noise, so they count as one sample.
  std::vector<std::size_t> night_starts;
  std::vector<double> night_costs;  ///< the median of each night

  const RowKey& key() const { return keys[points.back().key]; }
  std::string name() const { return describe(key()) + (all_sizes ? " (all sizes)" : ""); }
  std::size_t nights() const { return night_starts.size() - 1; }

  std::span<const Point> night(std::size_t index) const {
    return std::span(points).subspan(night_starts[index], night_starts[index + 1] - night_starts[index]);
  }

  /// How many points lie before this launch.
  std::size_t position(std::size_t launch) const;

  /// The value of the metric that has this cost.
  double figure(double cost) const;
};

struct History {
  /// Groups the points of each row into nights, and adds a row for all sizes of each benchmark.
  History(std::vector<DatedLaunch> all_launches, std::vector<RowHistory> single_rows);

  std::size_t index_of(const RowHistory& row) const { return static_cast<std::size_t>(&row - rows.data()); }

  std::vector<DatedLaunch> launches;  ///< the oldest first
  std::vector<RowHistory> rows;
  std::size_t measured_rows;  ///< the rows for all sizes come after these
};

}  // namespace fabmark::results
