#include <gmock/gmock.h>

#include "support/mpi.hpp"
#include "support/process.hpp"

namespace fabmark::test {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

Outcome links_ended_by_launcher(const std::string& options) {
  return run(mpirun(2) + preload(FABMARK_SLOW_FINALIZE, "") + "fabmark-links -I 3 --csv - " + options);
}

TEST(EndOfJob, AFindingIsNotReportedAsASignal) {
  const Outcome outcome = links_ended_by_launcher("--expect 1e9");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_EQ(outcome.rows().size(), 4);
  EXPECT_THAT(outcome.err, Not(HasSubstr("SIGTERM")));
}

TEST(EndOfJob, ABadOptionIsNotReportedAsASignal) {
  const Outcome outcome = links_ended_by_launcher("--topology 9,9");
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("has 18 ranks"), Not(HasSubstr("SIGTERM"))));
}

}  // namespace
}  // namespace fabmark::test
