#pragma once

#include <array>
#include <cstddef>
#include <optional>

#include "results/compare/rank_tests.hpp"
#include "results/compare/result_set.hpp"

namespace fabmark::results {

/// From the worst to the least remarkable.
enum class Verdict { wrong, missing, slower, unclear, skipped, added, faster, same };

constexpr auto names_of(Verdict) {
  return std::array{"wrong", "missing", "slower", "unclear", "skipped", "added", "faster", "same"};
}

constexpr bool fails_gate(Verdict verdict) { return verdict <= Verdict::slower; }

enum class Method { paired, unpaired, medians };

constexpr auto names_of(Method) { return std::array{"paired", "unpaired", "medians"}; }

/// Ratios are of cost, whichever way the metric runs: 1.25 means that NEW takes 25% longer.
struct Judgement {
  Verdict verdict;
  Method method;
  double ratio;
  double low;  ///< the 95% interval, or the extremes where launches are too few for one
  double high;
  std::optional<double> p;  ///< one-sided, the way that the ratio points, times the number of tests
};

/// Judges a family of measurements, which share one allowance of false alarms.
class Judge {
 public:
  struct Rules {
    double threshold;     ///< 0.05 for 5%
    double false_alarms;  ///< for the whole family
    std::size_t tests;
  };

  explicit Judge(const Rules& rules) : rules_(rules) {}

  /// The readings are logarithms of cost, in the order of their launches' names.
  Judgement operator()(const Readings& base, const Readings& candidate);

  /// The fewest launches a side with which the test can fire.
  std::size_t launches_needed();

  /// The fewest pairs with which the paired test can fire at its full strictness.
  std::size_t pairs_needed() const;

 private:
  double corrected(double p) const { return p * static_cast<double>(rules_.tests); }
  Verdict verdict_on(const Judgement& judgement, bool significant) const;

  Rules rules_;
  RankSumTest rank_sum_;
};

}  // namespace fabmark::results
