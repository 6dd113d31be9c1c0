#include <gmock/gmock.h>

#include "strict/strict.hpp"
#include "support/mpi.hpp"
#include "support/process.hpp"

namespace fabmark::test {
namespace {

using ::testing::HasSubstr;

void expect_ranks_to_pass(const std::string& launcher, const std::string& filter) {
  Outcome outcome =
      run(launcher + "collective_ranks --gtest_brief=1 --gtest_color=no --gtest_filter=" + filter);
  // CTest would take a failure that quotes this mark for a skipped test.
  for (std::size_t at = 0; (at = outcome.out.find("SKIPPED")) != std::string::npos;)
    outcome.out.replace(at, 7, "skipped");
  EXPECT_EQ(outcome.status, 0) << outcome;
  EXPECT_THAT(outcome.out, ::testing::ContainsRegex("PASSED  . [1-9]"));
}

class Library : public ::testing::TestWithParam<int> {};

TEST_P(Library, PassesItsTestsOnThisManyRanks) { expect_ranks_to_pass(mpirun(GetParam()), "'*'"); }

INSTANTIATE_TEST_SUITE_P(Ranks, Library, ::testing::Values(1, 2, 3, 4, 5),
                         ::testing::PrintToStringParamName());

TEST(LibraryOverTcp, GivesRightResults) {
  expect_ranks_to_pass(mpirun(3) + "env TEST_PROVIDER=tcp ", "Properties.*:Tiles.*:Started.*");
}

TEST(LibraryOverTheStrictProvider, GivesRightResults) {
  expect_ranks_to_pass(mpirun(3) + strict(),
                       "Properties.*:Tiles.*:Layouts.*:Lifetimes.*:Started.*:Rebinding.*");
}

TEST(LibraryOverHosts, GivesRightResults) {
  SKIP_WITHOUT_FAKE_NODES();
  expect_ranks_to_pass(fake_nodes("3,1"), "Examples.*:Tiles.*:Properties.RunsBackToBackNeverMix");
}

TEST(LeakCheck, FindsALeakInTheLibrarysTests) {
  if (std::string_view(FABMARK_SANITIZE).find("address") == std::string_view::npos)
    GTEST_SKIP() << "needs AddressSanitizer";
  const Outcome outcome =
      run("LSAN_OPTIONS=suppressions='" FABMARK_SOURCE_DIR "/tests/leaks.supp' " + mpirun(1) +
          "collective_ranks --gtest_also_run_disabled_tests --gtest_filter='*LeaksOnPurpose'");
  EXPECT_NE(outcome.status, 0);
  EXPECT_THAT(outcome.err, ::testing::ContainsRegex("leak of [0-9]+ byte.* in (99|100) object"));
}

TEST(Example, PrintsEveryRanksResult) {
  const Outcome outcome = run(mpirun(2) + "example_allgather_add");
  EXPECT_EQ(outcome.status, 0) << outcome;
  EXPECT_THAT(outcome.out, HasSubstr("rank 0 has 2 ... 4"));
  EXPECT_THAT(outcome.out, HasSubstr("rank 1 has 2 ... 4"));
}

TEST(Example, TrainsWithGradientBuckets) {
  const Outcome outcome = run(mpirun(2) + "example_gradient_buckets");
  EXPECT_EQ(outcome.status, 0) << outcome;
  EXPECT_THAT(outcome.out, HasSubstr("rank 0 has learnt 0.500 ... 0.500"));
  EXPECT_THAT(outcome.out, HasSubstr("rank 1 has learnt 0.500 ... 0.500"));
}

}  // namespace
}  // namespace fabmark::test
