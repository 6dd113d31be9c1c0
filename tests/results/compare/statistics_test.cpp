#include <gmock/gmock.h>

#include <algorithm>
#include <numeric>
#include <random>

#include "results/compare/rank_statistics.hpp"

// The expected p-values are SciPy 1.10's: mannwhitneyu(second, first, method="exact"), or "asymptotic" for 80
// launches, and permutation_test(permutation_type="samples") on the sum of the differences of rankdata's
// ranks.
namespace fabmark {
namespace {

using namespace results;

const std::vector<double> earlier{10.2, 9.8, 10.5, 10.1, 9.9, 10.4, 10.0, 9.7, 10.3, 10.6};
const std::vector<double> later{10.45, 10.9, 10.15, 11.2, 10.8, 10.35, 11.0, 9.95, 10.7, 31.0};

std::vector<double> ramp(std::size_t count, double start) {
  std::vector<double> values(count);
  std::iota(values.begin(), values.end(), start);
  return values;
}

MATCHER_P2(HasPValues, above, below, "") {
  *result_listener << arg.above << " and " << arg.below;
  return std::abs(arg.above - above) < 1e-10 && std::abs(arg.below - below) < 1e-10;
}

TEST(RankTests, RankSumAgreesWithSciPy) {
  RankSumTest test;
  EXPECT_THAT(test(earlier, later), HasPValues(0.0057481218471930546, 0.9955346511074066));
  EXPECT_THAT(test(std::span(earlier).first(4), std::span(later).first(7)),
              HasPValues(0.03636363636363636, 0.9787878787878788));
  EXPECT_THAT(test(ramp(50, 0), ramp(50, 7.5)), HasPValues(0.008225068648595048, 0.9919318993625761));
  EXPECT_THAT(test(ramp(80, 0), ramp(80, 7.5)), HasPValues(0.02556951446924958, 0.9746330608087777));
}

TEST(RankTests, PairedTestAgreesWithSciPy) {
  EXPECT_THAT(paired_rank_test(earlier, later), HasPValues(0.0126953125, 0.9912109375));
  const std::vector<double> tied_first{1, 2, 2, 3, 5, 5, 8};
  const std::vector<double> tied_second{2, 2, 4, 4, 4, 7, 9};
  EXPECT_THAT(paired_rank_test(tied_first, tied_second), HasPValues(0.109375, 0.9375));
}

TEST(RankTests, EqualValuesAreNeverSignificant) {
  for (const std::size_t count : {1, 10, 200}) {
    const std::vector<double> flat(count, 3);
    EXPECT_GE(RankSumTest()(flat, flat).above, 0.5);
    EXPECT_EQ(paired_rank_test(flat, flat).above, 1);
  }
}

TEST(RankTests, IntervalsTrimAsThePrintedTablesSay) {
  EXPECT_EQ(RankSumTest().trimmed_from_interval(10, 10), 23);
  EXPECT_EQ(RankSumTest().trimmed_from_interval(5, 5), 2);
  EXPECT_EQ(RankSumTest().trimmed_from_interval(2, 2), 0);
  EXPECT_EQ(trimmed_from_paired_interval(10), 1);
  EXPECT_EQ(trimmed_from_paired_interval(20), 5);
  EXPECT_EQ(trimmed_from_paired_interval(100), 39);
}

TEST(Shift, IsThatOfTheListedDifferences) {
  std::mt19937 random(1);
  for (int round = 0; round < 300; ++round) {
    std::vector<double> first(1 + random() % 12);
    std::vector<double> second(1 + random() % 12);
    for (auto* sample : {&first, &second}) {
      for (double& value : *sample) value = static_cast<double>(random() % 40) / 7;
    }
    std::vector<double> differences;
    for (const double a : first) {
      for (const double b : second) differences.push_back(b - a);
    }
    std::sort(differences.begin(), differences.end());
    const std::size_t trimmed = differences.size() / 4;
    const LocationShift shift = shift_between(first, second, trimmed);
    EXPECT_DOUBLE_EQ(shift.estimate, median_of(differences));
    EXPECT_EQ(shift.low, differences[trimmed]);
    EXPECT_EQ(shift.high, differences[differences.size() - 1 - trimmed]);
  }
}

}  // namespace
}  // namespace fabmark
