#pragma once

#include <bitset>
#include <cstdint>
#include <deque>
#include <filesystem>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "results/compare/result_set.hpp"
#include "results/html/chart.hpp"
#include "results/schema/histogram.hpp"

namespace fabmark::results {

/// The samples of one measurement in one launch, through all its intervals or steps. Any number of them take
/// the same memory: it keeps their distribution, the slowest, and which cells of a grid of time and value
/// they fall in.
class Trace {
 public:
  struct Timed {
    double time_us;
    double value_us;
  };

  std::string run_id;
  std::uint64_t first_row = 0;
  const RowKey* key = nullptr;  ///< of that row; null if the results do not have it
  std::size_t run = 0;          ///< which of the report's runs has it
  std::string started_at;
  bool fits_rows = true;  ///< no sample lies beyond its row's minimum and maximum

  void add(Timed sample);

  const Histogram& histogram() const { return histogram_; }

  /// The five slowest samples, the slowest first.
  const std::vector<Timed>& slowest() const { return slowest_; }

  /// Every sample lies in one of them, to within 1% of the trace's duration and 2% of its value.
  std::vector<Chart::Dots> dots() const;

 private:
  static constexpr std::int64_t most_columns = 256;
  static constexpr int cells_per_doubling = 32;
  static constexpr double least_value_us = 0x1p-14;
  using Column = std::bitset<std::size_t{52} * cells_per_doubling>;

  Histogram histogram_;
  std::vector<Timed> slowest_;
  double column_us_ = 0x1p-10;  // doubles whenever the samples no longer fit in `most_columns`
  std::map<std::int64_t, Column> columns_;
};

struct Traces {
  static constexpr std::size_t most = 256;

  std::deque<Trace> all;               ///< in the order in which they began in their files
  std::uint64_t samples_left_out = 0;  ///< those of traces after the first `most`
  bool has_files = false;
};

/// Reads files of samples, and finds their rows in `runs`, which must outlive the result.
Traces read_traces(std::span<const std::filesystem::path> files, std::span<const ResultSet> runs);

}  // namespace fabmark::results
