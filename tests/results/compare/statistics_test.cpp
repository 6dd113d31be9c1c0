#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <numeric>
#include <random>

#include "results/compare/mean_shift.hpp"
#include "results/compare/rank_statistics.hpp"
#include "results/compare/sequential_test.hpp"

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
}

TEST(StudentTest, AgreesWithThePrintedTables) {
  for (const auto& [freedom, t] :
       {std::pair{1U, 31.821}, {2, 6.965}, {3, 4.541}, {8, 2.896}, {11, 2.718}, {120, 2.358}})
    EXPECT_NEAR(student_above(t, freedom), 0.01, 2e-5) << freedom;
  const MeanShift shift = MeanShift::between(std::vector{1.0, 3.0}, std::vector{6.0, 8.0});
  EXPECT_EQ(shift.estimate, 5);
  EXPECT_NEAR(shift.margin(), 4.303 * std::sqrt(2), 1e-3);
}

TEST(Shift, OfPairsHasAnIntervalThatHoldsTheTruthWhateverTheNoise) {
  std::mt19937 random(1);
  std::normal_distribution<double> normal(0, 0.05);
  const std::map<std::string, std::function<double(std::size_t)>> noises{
      {"normal", [&](auto) { return normal(random); }},
      {"two speeds", [&](auto) { return normal(random) + (random() % 3 == 0 ? 1 : 0); }},
      {"drift", [&](std::size_t pair) { return normal(random) + static_cast<double>(pair) / 5; }},
  };
  for (const auto& [name, noise] : noises) {
    for (const std::size_t pairs : {6, 10, 30}) {
      int misses = 0;
      for (int trial = 0; trial < 500; ++trial) {
        std::vector<double> first(pairs);
        std::vector<double> second(pairs);
        for (std::size_t i = 0; i < pairs; ++i) {
          first[i] = noise(i);
          second[i] = noise(i) + 0.1;
        }
        const LocationShift shift = paired_shift(first, second);
        misses += shift.low > 0.1 || shift.high < 0.1 ? 1 : 0;
      }
      EXPECT_LE(misses, 35) << name << ", " << pairs;
      if (pairs == 30) {
        EXPECT_GE(misses, 5) << name << ": the interval is too wide";
      }
    }
  }
}

TEST(SequentialTest, KeepsItsLevelUnderALookAfterEveryPairWhereARankTestDoesNot) {
  std::mt19937 random(1);
  std::normal_distribution<double> noise(0, 0.1);
  int sequential_alarms = 0;
  int rank_alarms = 0;
  for (int trial = 0; trial < 200; ++trial) {
    std::vector<double> first;
    std::vector<double> second;
    std::vector<double> differences;
    bool sequential = false;
    bool rank = false;
    while (differences.size() < 30) {
      first.push_back(noise(random));
      second.push_back(noise(random));
      differences.push_back(second.back() - first.back());
      sequential = sequential || sequential_test(differences).above <= 0.2;
      rank = rank || paired_rank_test(first, second).above <= 0.2;
    }
    sequential_alarms += sequential ? 1 : 0;
    rank_alarms += rank ? 1 : 0;
  }
  EXPECT_LE(sequential_alarms, 40);
  EXPECT_GT(rank_alarms, 80);
}

TEST(SequentialTest, FindsAChangeOfAnySizeAndItsDirection) {
  for (const double change : {0.001, 0.2, 30.0}) {
    EXPECT_LT(sequential_test(std::vector(20, change)).above, 1e-4);
    EXPECT_EQ(sequential_test(std::vector(20, change)).below, 1);
    EXPECT_LT(sequential_test(std::vector(20, -change)).below, 1e-4);
  }
  std::vector<double> long_run(2000, 0.2);
  long_run.push_back(-0.2);
  EXPECT_LT(sequential_test(long_run).above, 1e-4);
  EXPECT_EQ(sequential_test(std::vector(50, 0.0)).above, 1);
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
