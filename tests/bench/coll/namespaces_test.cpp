#include <gmock/gmock.h>

#include <set>

#include "support/mpi.hpp"
#include "support/process.hpp"

// Ranks in containers, and ranks that cannot share memory.
namespace fabmark::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

const std::string checked_allreduce = "fabmark-allreduce -S 64,256K -I 2 -w 0 -v --csv - ";

/// Each row as its back end, its nodes and its provider, if it was measured and right.
std::set<std::string> what_ran(const Outcome& outcome) {
  EXPECT_EQ(outcome.status, 0) << outcome;
  std::set<std::string> rows;
  for (const Row& row : outcome.rows()) {
    const bool on_shm = row.at("provider") == "shm";
    if (row.at("wrong") == "0")
      rows.insert(row.at("backend") + " " + row.at("nodes") +
                  (row.at("provider").empty() ? ""
                   : on_shm                   ? " shm"
                                              : " network"));
  }
  return rows;
}

class Containers : public ::testing::Test {
 protected:
  void SetUp() override {
    if (run("unshare -Urpmf --mount-proc true").status != 0 ||
        run("mpirun --version | grep -q 'Open MPI'").status != 0)
      GTEST_SKIP() << "needs user namespaces and Open MPI";
  }

  /// Open MPI's own shared memory does not work between all containers.
  static Outcome run_in(const std::string& container) {
    return run("OMPI_MCA_btl=self,tcp " + mpirun(2) + container + checked_allreduce);
  }
};

TEST_F(Containers, WithUserNamespacesRunEveryBackEnd) {
  EXPECT_THAT(what_ran(run_in("unshare -Ur ")), ElementsAre("fabric 1 shm", "hybrid 1", "mpi 1"));
}

TEST_F(Containers, WithPidAndMountNamespacesStillShareMemory) {
  EXPECT_THAT(what_ran(run_in("unshare -Urpmf --mount-proc ")),
              ElementsAre("fabric 1 network", "hybrid 1", "mpi 1"));
}

TEST(NetworkNamespaces, AreNodesEvenWithOneHostName) {
  SKIP_WITHOUT_FAKE_NODES();
  const Outcome outcome = run(fake_nodes("2,1") + "sh -c 'hostname same; exec " + checked_allreduce +
                              "--backend hybrid -p tcp -d fab0'");
  EXPECT_THAT(what_ran(outcome), ElementsAre("hybrid 2 network"));
}

/// Only the second of two ranks is refused.
Outcome without_shared_memory(const std::string& command) {
  return run(mpirun(1) + command + " : -np 1 " + preload(FABMARK_NO_SOCKET_PAIRS, "") + command);
}

void expect_hybrid_to_say_why(const Outcome& outcome) {
  EXPECT_THAT(what_ran(outcome), ElementsAre("fabric 1 shm", "mpi 1"));
  const std::vector<Row> rows = outcome.rows();
  ASSERT_FALSE(rows.empty());
  EXPECT_EQ(rows[0].at("backend"), "hybrid");
  EXPECT_EQ(rows[0].at("mean_us"), "");
  EXPECT_THAT(
      rows[0].at("note"),
      ::testing::ContainsRegex("skipped: rank 1.*hybrid cannot map the memory of rank 0.*not permitted"));
}

TEST(WithoutSharedMemory, TheOtherBackEndsRunAndHybridSaysWhy) {
  expect_hybrid_to_say_why(without_shared_memory(checked_allreduce));
}

TEST(WithoutSharedMemory, SoDoTheApplications) {
  expect_hybrid_to_say_why(without_shared_memory("fabmark-kmeans --rows 100 -k 2 -I 1 --csv -"));
}

TEST(WithoutSharedMemory, HybridAloneIsNotSupported) {
  const Outcome outcome = without_shared_memory(checked_allreduce + "--backend hybrid");
  EXPECT_EQ(outcome.status, 2) << outcome;
  EXPECT_THAT(outcome.err, HasSubstr("cannot map the memory of rank 0"));
}

}  // namespace
}  // namespace fabmark::test
