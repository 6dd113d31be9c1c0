#include "bench/p2p/harness.hpp"
#include "support/mpi.hpp"

namespace fabmark::test {
namespace {

TEST(Session, RunsTheTwoHostLoopsOnMpisBootstrapToo) {
  const Outcome outcome = run(mpirun(4) + "session_ranks | sort");
  EXPECT_EQ(outcome.out,
            "pingpong: 2000 bytes, 0 wrong\npingpong: 2000 bytes, 0 wrong\n"
            "rma: 70000 bytes, 0 wrong\nrma: 70000 bytes, 0 wrong\n")
      << outcome;
}

}  // namespace
}  // namespace fabmark::test
