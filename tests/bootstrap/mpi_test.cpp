// The bootstrap and the heartbeat under mpirun, seen through a collective's program.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include "support/mpi.hpp"
#include "support/sanitizers.hpp"

namespace fabmark::test {
namespace {

using ::testing::HasSubstr;

TEST(MpiBootstrap, StartsNoCollectiveOfZeroBytes) {
  const Outcome outcome =
      run(mpirun(2) + preload(FABMARK_REFUSES_EMPTY, "") + "fabmark-allreduce -S 64 -I 3");
  EXPECT_EQ(outcome.status, 0) << outcome;
}

TEST(MpiBootstrap, TooFewDescriptorsRunOrAreNamed) {
  if (sanitized) GTEST_SKIP() << "UBSan needs descriptors of its own to check a virtual call";
  for (const int limit : {28, 32, 34}) {
    const Outcome outcome =
        run(mpirun(4) +
            fmt::format(
                "sh -c 'ulimit -n {}; exec fabmark-alltoall -p tcp --backend fabric -S 1K -I 5 --timeout 1'",
                limit));
    if (outcome.status == 0) continue;
    EXPECT_THAT(outcome.err, HasSubstr("raise it with 'ulimit -n'")) << limit;
  }
}

}  // namespace
}  // namespace fabmark::test
