#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "results/compare/metric.hpp"
#include "results/compare/row_key.hpp"

namespace fabmark::results {

/// One launch's value of a metric.
struct Reading {
  std::string_view launch;
  double value;
};
using Readings = std::vector<Reading>;

/// All the rows that have one key.
struct Point {
  struct Sample {
    std::string_view launch;
    std::array<double, metrics.size()> values;  ///< NaN where the row has none
  };

  std::vector<Sample> samples;
  bool wrong = false;
  bool is_interval = false;  ///< from --interval: a slice of the point that has no step
  std::string note;

  /// In the order of the launches' names. A launch that has the row several times gives their median.
  Readings readings(const Metric& metric) const;

  /// Over the launches.
  std::optional<double> median(const Metric& metric) const;

  /// How many of the rows have this metric.
  std::size_t count(const Metric& metric) const;
};

/// The results of some launches: one side of a comparison, or one run in a report.
class ResultSet {
 public:
  using Points = std::map<PointKey, Point>;
  using Entry = Points::value_type;

  /// The values that launches have in the columns that describe their machine and software.
  using Environment = std::map<std::string_view, std::set<std::string>>;

  /// A launch whose name starts with this ran next to the launch of the same name on the other side.
  static constexpr std::string_view pair_prefix = "pair-";

  explicit ResultSet(std::string name) : name_(std::move(name)) {}
  ResultSet(ResultSet&&) = default;
  ResultSet& operator=(ResultSet&&) = default;

  /// Reads a file or a folder. A file whose name starts with `pair_prefix` is one launch.
  static ResultSet load(const std::filesystem::path& path);

  void add(const Result& row) { add(row, row.run_id); }

  const std::string& name() const { return name_; }
  const Points& points() const { return points_; }
  const Environment& environment() const { return environment_; }
  std::size_t launches() const { return launches_.size(); }

 private:
  void add(const Result& row, const std::string& launch);
  void note_environment(const Result& row);

  std::string name_;
  Points points_;
  Environment environment_;
  std::set<std::string> launches_;  ///< samples point into it, so a ResultSet is never copied
  std::uint64_t rows_ = 0;
};

std::vector<double> values_of(const Readings& readings);

}  // namespace fabmark::results
