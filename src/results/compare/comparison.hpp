#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "results/compare/regression_detector.hpp"
#include "results/compare/result_set.hpp"
#include "results/document/document.hpp"

namespace fabmark::results {

struct CompareOptions {
  double threshold = 0.05;
  bool threshold_is_noise = false;  ///< the user gave it, so it decides a row that has one launch on a side
  const Metric* metric = nullptr;   ///< without it, each row's default_metric
  KeyColumns ignored;
  Look look = Look::only;
};

/// The verdict on one row, or on all the sizes of one benchmark together.
struct RowVerdict {
  struct Side {
    std::size_t launches = 0;
    std::optional<double> median;
    std::set<Caveat> caveats;
  };

  RowKey key;
  bool all_sizes = false;
  Verdict verdict = Verdict::same;
  const Metric* metric = nullptr;
  Side base;
  Side candidate;
  std::optional<TestOutcome> outcome;
  std::string note;
  std::optional<std::size_t> more_launches;  ///< if more launches a side can decide it: about how many
  bool needs_second_launch = false;          ///< as in TestOutcome, for the row's cost or its loss
};

/// A column about the machine or the software in which the two sides differ.
struct Difference {
  std::string_view column;
  std::string base;
  std::string candidate;
};

struct Comparison {
  std::string base_name;
  std::string candidate_name;
  std::string base_libraries;  ///< the files that its launches loaded, if they say
  std::string candidate_libraries;
  double threshold = 0;
  std::vector<RowVerdict> verdicts;  ///< the worst first
  std::vector<Difference> differences;
  std::size_t untested = 0;  ///< rows with too few launches for a rank test
  std::size_t launches_needed = 0;
  bool pools_unnamed_logs = false;  ///< logs that do not name their benchmark were taken for launches of one

  /// How many rows have this verdict. The verdicts on all sizes together are not counted.
  std::size_t rows(Verdict verdict) const;

  bool failed() const { return !verdicts.empty() && fails_gate(verdicts.front().verdict); }
  bool inconclusive() const {
    return pools_unnamed_logs || untested + rows(Verdict::unclear) + rows(Verdict::skipped) > 0;
  }
  Conclusion conclusion() const;
};

/// Throws a UsageError if the two sides have nothing to compare.
Comparison compare(const ResultSet& base, const ResultSet& candidate, const CompareOptions& options);

/// The same for two files or folders.
Comparison compare_files(const std::filesystem::path& base, const std::filesystem::path& candidate,
                         const CompareOptions& options);

}  // namespace fabmark::results
