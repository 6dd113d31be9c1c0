#include <gmock/gmock.h>

#include "resampling.hpp"

namespace fabmark::test {
namespace {

using namespace results;
using namespace std::chrono_literals;

/// The looks of a run that is never decided, by the number of the pair.
std::map<std::size_t, Look> looks_of(const PairLimits& limits, Duration pair_time,
                                     std::size_t earlier_pairs = 0) {
  const Comparison undecided{
      .verdicts = {{.verdict = Verdict::unclear, .outcome = TestOutcome{}, .more_launches = 9}}};
  StoppingRule rule(limits, earlier_pairs);
  std::map<std::size_t, Look> looks;
  for (Duration elapsed = pair_time;; elapsed += pair_time) {
    const std::optional<Look> look = rule.add_pair(elapsed);
    if (look) looks[rule.pairs()] = *look;
    if (look && rule.ends_with(undecided)) return looks;
  }
}

std::size_t pairs_of(const PairLimits& limits, Duration pair_time) {
  return looks_of(limits, pair_time).rbegin()->first;
}

TEST(StoppingRule, StartsNoPairThatWouldOverrunALimit) {
  EXPECT_EQ(pairs_of({.budget = 100s}, 30s), 3);
  EXPECT_EQ(pairs_of({.budget = 100s}, 1h), 1);
  EXPECT_EQ(pairs_of({.pairs = 2, .budget = 100s}, 30s), 2);
  EXPECT_EQ(pairs_of({.pairs = 40}, 1h), 40);
  EXPECT_EQ(pairs_of({}, 10s), 90);
  EXPECT_EQ(pairs_of({}, 1h), 25);
  EXPECT_EQ(pairs_of({}, 1ms), 1000);
  EXPECT_LT(looks_of({}, 1ms).size(), 100);
}

TEST(StoppingRule, AllowsTheRankTestOnceForAFolder) {
  using enum Look;
  using Looks = std::map<std::size_t, Look>;
  EXPECT_EQ(looks_of({.pairs = 3}, 1s), (Looks{{1, interim}, {3, only}}));
  EXPECT_EQ(looks_of({.budget = 3s}, 1s), (Looks{{1, interim}, {2, interim}, {3, last}}));
  EXPECT_EQ(looks_of({.pairs = 3}, 1s, 5), (Looks{{1, interim}, {3, interim}}));
  EXPECT_EQ(looks_of({.budget = 2s}, 1s, 5), (Looks{{1, interim}, {2, interim}}));
}

struct Ends {
  int failed = 0;
  int passed = 0;
};

/// launches.csv has three sizes of `fabmark-pingpong --local`, from a machine that switches between two
/// speeds.
Ends ends_of(int runs, const Resampling& resampling) {
  const Recording recording = read_recording(FABMARK_SOURCE_DIR "/tests/results/gate/launches.csv");
  std::mt19937 random(1);
  Ends ends;
  while (runs-- > 0) {
    const Comparison comparison = resampling.run(recording, random).comparison;
    ends.failed += comparison.failed() ? 1 : 0;
    ends.passed += comparison.failed() || comparison.inconclusive() ? 0 : 1;
  }
  return ends;
}

TEST(RealNoise, AnUnchangedBuildPasses) {
  const Ends ends = ends_of(20, {4400ms});
  EXPECT_EQ(ends.failed, 0);
  EXPECT_GE(ends.passed, 18);
}

TEST(RealNoise, OneRowAFifthSlowerFails) {
  EXPECT_GE(ends_of(20, {.launch_time = 4400ms, .slowdown = 1.2}).failed, 19);
}

TEST(RealNoise, ABudgetTooSmallForATestGivesNoVerdict) {
  const Ends ends = ends_of(100, {.launch_time = 1s, .limits = {.budget = 8s}});
  EXPECT_EQ(ends.failed + ends.passed, 0);
}

TEST(RealNoise, TheLastLookFindsALargeSlowdownBeforeTheSequentialTestCould) {
  EXPECT_EQ(ends_of(20, {.launch_time = 1s, .slowdown = 5, .limits = {.budget = 16s}}).failed, 20);
}

}  // namespace
}  // namespace fabmark::test
