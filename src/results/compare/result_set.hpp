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
#include "results/schema/row_key.hpp"

namespace fabmark::results {

/// One launch's value of a metric.
struct LaunchValue {
  std::string_view launch;
  double value;
};
using LaunchValues = std::vector<LaunchValue>;

using ValuesByLaunch = std::map<std::string_view, std::vector<double>>;

/// The median of each launch that has at least `fewest` values.
LaunchValues medians_of(const ValuesByLaunch& launches, std::size_t fewest = 1);

std::vector<double> values_of(const LaunchValues& launches);

/// The rows of all launches that have one key.
struct Measurement {
  struct Sample {
    std::string_view launch;
    std::array<double, metrics.size()> values;  ///< NaN where the row has none
    double loss = 0;                            ///< the share of datagrams that were lost
    std::string_view run_id;
    std::uint64_t row = 0;  ///< its place among the rows with that id, as --samples counts them
  };

  std::vector<Sample> samples;
  Facts facts;  ///< the last launch's, with the caveats of all. Skipped if any launch skipped the row
  bool wrong = false;
  bool has_few_samples = false;   ///< in some launch: too few for percentiles
  bool is_interval = false;       ///< from --interval: part of the row with the same key and no step
  std::string note;               ///< of the last launch that has one
  std::set<std::string> remarks;  ///< those in all launches' notes, up to a limit

  /// In the order of the launches' names. A launch that has the row several times gives their median.
  LaunchValues per_launch(const Metric& metric) const;

  /// Likewise, the share of its datagrams that each launch lost.
  LaunchValues losses() const;

  /// The median over the launches.
  std::optional<double> median(const Metric& metric) const;
  std::optional<double> median(std::string_view metric) const { return median(metric_named(metric)); }

  /// How many of the rows have this metric.
  std::size_t count(const Metric& metric) const;
};

/// The columns that describe a launch's machine and software.
inline constexpr auto environment_columns = std::to_array<std::string_view>(
    {"label", "hosts", "cpu", "binding", "fabmark_version", "libfabric_version", "mpi_version", "libraries",
     "environment", "command", "started_at"});

/// The results of some launches: one side of a comparison, or one run in a report.
class ResultSet {
 public:
  using Measurements = std::map<RowKey, Measurement>;
  using Entry = Measurements::value_type;

  /// The values that launches have in each of the environment_columns.
  using Environment = std::map<std::string_view, std::set<std::string>>;

  /// A launch whose name starts with this ran next to the launch of the same name on the other side.
  static constexpr std::string_view pair_prefix = "pair-";

  explicit ResultSet(std::string name) : name_(std::move(name)) {}
  ResultSet(ResultSet&&) = default;
  ResultSet& operator=(ResultSet&&) = default;

  /// Reads a file or a folder. A file whose name starts with `pair_prefix` is one launch. Rows without a
  /// domain, as those of schema 1, count as further launches of the same row with a domain, if there is just
  /// one such.
  static ResultSet load(const std::filesystem::path& path);

  void add(const Result& row, const std::string& launch);
  void add(const Result& row) { add(row, row.run_id); }

  const std::string& name() const { return name_; }
  const Measurements& measurements() const { return measurements_; }
  const Environment& environment() const { return environment_; }

  /// The different values of one of the environment_columns, with " | " between them.
  std::string values_in(std::string_view column) const;

  std::size_t launches() const { return launches_.size(); }

  /// The `started_at` of the rows with this id, which some row must have.
  const std::string& started_at(std::string_view run_id) const {
    return runs_.find(run_id)->second.started_at;
  }

 private:
  struct Run {
    std::string started_at;
    std::uint64_t rows = 0;
  };

  void pool_rows_without_domain();

  std::string name_;
  Measurements measurements_;
  Environment environment_;
  Launch last_launch_;                            ///< whose values `environment_` already has
  std::set<std::string> launches_;                ///< samples point into it, so a ResultSet is never copied
  std::map<std::string, Run, std::less<>> runs_;  ///< by run_id; samples point into it too
  std::uint64_t rows_ = 0;
};

}  // namespace fabmark::results
