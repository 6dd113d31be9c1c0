#include "few_launches.hpp"

#include <gtest/gtest.h>

// gate_few_launches measures the same rates more closely.
namespace fabmark::test {
namespace {

TEST(FewLaunches, RaiseFewFalseAlarmsAndCatchARowThatIsTwiceAsSlow) {
  for (const std::size_t launches : {2, 3, 5}) {
    EXPECT_LE(FewLaunches{launches}.failures_in(100), 2) << launches;
    EXPECT_GE((FewLaunches{.launches = launches, .slowdown = 2}.failures_in(100)), 95) << launches;
  }
}

TEST(FewLaunches, RaiseFewFalseAlarmsWhateverTheNoise) {
  EXPECT_LE((FewLaunches{.rows = 6, .noise = 0.01, .shared_noise = 0.3}.failures_in(400)), 8);
  EXPECT_LE((FewLaunches{.rows = 6, .noise = 0.01, .noisy_rows = 1}.failures_in(400)), 8);
  EXPECT_LE((FewLaunches{.rows = 1, .noise = 0.3}.failures_in(1000)), 20);
  // A rank test is possible here, but its most extreme outcome comes 4.3 times in 100 by chance.
  EXPECT_LE((FewLaunches{.launches = 4, .rows = 3, .noise = 0.3}.failures_in(600)), 12);
}

TEST(FewLaunches, NoisyRowsDoNotHideAChangeInAQuietOne) {
  EXPECT_EQ((FewLaunches{.launches = 3, .noise = 0.02, .noisy_rows = 12, .slowdown = 2}.failures_in(20)), 20);
}

}  // namespace
}  // namespace fabmark::test
