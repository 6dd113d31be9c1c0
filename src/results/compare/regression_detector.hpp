#pragma once

#include <array>
#include <cstddef>
#include <optional>

#include "results/compare/rank_statistics.hpp"
#include "results/compare/result_set.hpp"

namespace fabmark::results {

/// The worst first.
enum class Verdict { wrong, missing, lossy, slower, unclear, skipped, added, faster, same };

constexpr auto names_of(Verdict) {
  return std::array{"wrong", "missing", "lossy", "slower", "unclear", "skipped", "added", "faster", "same"};
}

constexpr bool fails_gate(Verdict verdict) { return verdict <= Verdict::slower; }

enum class TestKind {
  paired,    ///< the rank test for pairs, and the sequential test
  unpaired,  ///< the rank-sum test
  student,   ///< Student's t, where the launches are too few for those
  medians,   ///< no test: each side has one launch, so the noise is unknown
};

constexpr auto names_of(TestKind) { return std::array{"paired", "unpaired", "student", "medians"}; }

constexpr bool is_rank_test(TestKind kind) { return kind <= TestKind::unpaired; }

/// The chance that a comparison of two equal sides fails.
inline constexpr double comparison_false_alarms = 0.01;

/// Whether the same launches are tested more than once. A rank test is valid for one look only.
enum class Look {
  only,     ///< the number of launches was chosen beforehand
  interim,  ///< one of any number of looks, with the sequential test alone
  last,     ///< one look after the interim ones, which adds the rank test
};

/// TestOutcome::more_launches goes no higher.
inline constexpr std::size_t most_further_launches = 1000;

/// Ratios are of cost, whether the metric is a time or a rate: 1.25 means that NEW takes 25% longer.
struct TestOutcome {
  Verdict verdict;
  TestKind kind;
  double ratio;
  double low;  ///< the 95% interval, if `has_interval`
  double high;
  std::optional<double> p;   ///< one-sided in the ratio's direction, with Bonferroni's correction
  bool has_interval = true;  ///< false if `low` and `high` rule nothing out
  std::optional<std::size_t> more_launches;  ///< if unclear: about how many more a side would decide it
  bool needs_second_launch = false;  ///< unclear, though beyond the threshold, since a side has one launch
};

/// Tests each of a family of measurements for a change, and limits the false alarms of the whole family.
class RegressionDetector {
 public:
  struct Rules {
    double threshold;     ///< 0.05 for 5%
    double false_alarms;  ///< the chance of one or more in the whole family
    std::size_t tests;
    Look look = Look::only;
    bool threshold_is_noise =
        false;  ///< the user vouches that one launch never differs by more than the threshold

    /// The mean variance of all the family's measurements, if their noise is comparable.
    std::optional<double> pooled_variance;
  };

  explicit RegressionDetector(const Rules& rules) : rules_(rules) {}

  /// The values are logarithms of cost, in the order of their launches' names.
  TestOutcome operator()(const LaunchValues& base, const LaunchValues& candidate);

  /// The fewest launches a side for a rank test.
  std::size_t launches_needed();

 private:
  struct Samples;

  double corrected(double p) const { return p * static_cast<double>(rules_.tests); }
  TestOutcome by_ranks(const Samples& samples, TestKind rank_test);
  TestOutcome by_means(const Samples& samples);
  TestKind rank_test_for(std::size_t n, std::size_t m, bool in_pairs);
  double smallest_p(TestKind kind, std::size_t n, std::size_t m);
  Verdict verdict_on(const TestOutcome& outcome, bool significant) const;
  std::size_t more_launches(const LocationShift& shift, std::size_t launches, TestKind kind);

  Rules rules_;
  RankSumTest rank_sum_;
};

}  // namespace fabmark::results
