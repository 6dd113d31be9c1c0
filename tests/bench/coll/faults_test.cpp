#include <fmt/core.h>
#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include <csignal>
#include <filesystem>

#include "strict/strict.hpp"
#include "support/mpi.hpp"
#include "support/process.hpp"

namespace fabmark::test {
namespace {

using ::testing::ContainsRegex;
using ::testing::HasSubstr;

/// A job that measures until something ends it. Each rank's process id and exit status go to files, since
/// mpirun reports only one status, and kills the job when the first of its children ends.
class EndlessJob {
 public:
  EndlessJob(int ranks, const std::string& program)
      : ranks_(ranks),
        process_(
            mpirun(ranks) +
            fmt::format("bash -c 'cd {0}; {1} -S 64K --duration 1000 --interval 0.05 --csv rows.csv --json "
                        "rows.json & "
                        "rank=${{OMPI_COMM_WORLD_RANK:-$PMI_RANK}}; echo $! >pid$rank; wait $!; echo $? "
                        ">status$rank; "
                        "until [ $(ls status* | wc -l) = {2} ]; do sleep 0.02; done'",
                        folder_.path(), program, ranks)) {
    EXPECT_TRUE(eventually([this] {
      return read_file(folder_ / "rows.json").find("\"step\": 2") != std::string::npos;
    })) << process_.err();
  }
  EndlessJob(const EndlessJob&) = delete;
  EndlessJob& operator=(const EndlessJob&) = delete;

  pid_t pid(int rank) const { return std::stoi(read_file(folder_ / fmt::format("pid{}", rank))); }

  int status(int rank) const {
    const std::string path = folder_ / fmt::format("status{}", rank);
    return eventually([&] { return read_file(path).ends_with('\n'); }) ? std::stoi(read_file(path)) : -1;
  }

  /// Waits for the end, checks that the rows are kept and nothing else is, and returns the messages.
  std::string aftermath() {
    const Outcome outcome = process_.wait();
    const std::size_t rows = parse_csv(read_file(folder_ / "rows.csv")).size();
    EXPECT_GE(rows, 2);
    EXPECT_GE(nlohmann::json::parse(read_file(folder_ / "rows.json")).at("results").size() + 1, rows);
    for (const auto& entry : std::filesystem::directory_iterator("/dev/shm")) {
      for (int rank = 0; rank < ranks_; ++rank)
        EXPECT_FALSE(entry.path().filename().string().starts_with(fmt::format("{}:", pid(rank))));
    }
    return outcome.err;
  }

 private:
  int ranks_;
  TempDir folder_;
  Process process_;
};

class OnEachBackend : public ::testing::TestWithParam<const char*> {};

TEST_P(OnEachBackend, AFrozenRankIsNamed) {
  EndlessJob job(3, fmt::format("fabmark-allreduce --timeout 2 --backend {}", GetParam()));
  kill(job.pid(2), SIGSTOP);
  EXPECT_EQ(job.status(0), 3);
  EXPECT_EQ(job.status(1), 3);
  kill(job.pid(2), SIGKILL);
  EXPECT_THAT(job.aftermath(),
              ContainsRegex("rank 2 on .* has been silent for 2 s during timing 64k on the"));
}

TEST_P(OnEachBackend, ADeadRankIsNamed) {
  EndlessJob job(3, fmt::format("fabmark-allgather-add --timeout 1000 --backend {}", GetParam()));
  kill(job.pid(1), SIGKILL);
  EXPECT_EQ(job.status(0), 3);
  EXPECT_EQ(job.status(2), 3);
  EXPECT_THAT(job.aftermath(), ContainsRegex("rank 1 on .* died during timing 64k"));
}

INSTANTIATE_TEST_SUITE_P(Faults, OnEachBackend,
                         ::testing::Values("hybrid", "fabric", "fabric -p tcp", "mpi"));

TEST(Faults, AFrozenRank0IsNamedByTheOthers) {
  EndlessJob job(2, "fabmark-broadcast --timeout 2");
  kill(job.pid(0), SIGSTOP);
  EXPECT_EQ(job.status(1), 3);
  kill(job.pid(0), SIGKILL);
  EXPECT_THAT(job.aftermath(), ContainsRegex("rank 0 on .* has been silent"));
}

TEST(Faults, CtrlCKeepsTheRows) {
  EndlessJob job(2, "fabmark-alltoall");
  kill(job.pid(0), SIGINT);
  EXPECT_EQ(job.status(0), 128 + SIGINT);
  EXPECT_EQ(job.status(1), 3);
  EXPECT_THAT(job.aftermath(), HasSubstr("ended by SIGINT"));
}

TEST(Faults, AFailureOnTheServerThreadReachesTheUser) {
  const Outcome outcome = run(mpirun(2) + strict("STRICT_FAIL=5 STRICT_MIN_BYTES=1000") +
                              "fabmark-allgather-add -S 64K -I 50 --backend fabric --progress server");
  EXPECT_EQ(outcome.status, 3) << outcome;
  EXPECT_THAT(outcome.err, ContainsRegex("fi_tsend.*rank . on .*64k on the fabric back end"));
}

TEST(Faults, OneRankThatCannotAllocateIsNamedWithTheBytes) {
  const std::string program = "fabmark-allreduce -S 16M -I 1";
  const Outcome outcome =
      run(mpirun(1) + program + " : -np 1 bash -c 'ulimit -f 8192; exec " + program + "'");
  EXPECT_EQ(outcome.status, 2) << outcome;
  EXPECT_THAT(outcome.err, ContainsRegex("rank 1 on .*16777216 bytes"));
}

TEST(Faults, TooLittleLockedMemoryIsExplained) {
  const Outcome outcome = run("ulimit -l 256; " + mpirun(2) + strict("STRICT_MEMLOCK=1") +
                              "fabmark-allgather -S 1M -I 1 --backend fabric");
  EXPECT_EQ(outcome.status, 2) << outcome;
  EXPECT_THAT(outcome.err, HasSubstr("ulimit -l"));
}

TEST(Faults, ASmallDevShmDoesNotLimitSharedBuffers) {
  SKIP_WITHOUT_NAMESPACES();
  const Outcome outcome = run("unshare --mount bash -c 'mount -t tmpfs -o size=20m tmpfs /dev/shm; " +
                              mpirun(2) + "fabmark-allreduce -S 32M -I 1 -w 0 --csv -'");
  ASSERT_EQ(outcome.status, 0) << outcome;
  EXPECT_EQ(outcome.rows().size(), 3);
}

TEST(Faults, ARunThatNeverStartsLeavesEarlierResultsAlone) {
  const TempDir folder;
  write_file(folder / "old.csv", "precious");
  EXPECT_EQ(run(mpirun(2) + fmt::format("fabmark-allreduce -p nonesuch --csv {} --json {}",
                                        folder / "old.csv", folder / "new.json"))
                .status,
            2);
  EXPECT_EQ(read_file(folder / "old.csv"), "precious");
  EXPECT_FALSE(std::filesystem::exists(folder / "new.json"));
}

TEST(Faults, ALinkCutBetweenTwoLiveRanksEndsTheJob) {
  SKIP_WITHOUT_FAKE_NODES();
  const TempDir folder;
  // Both still reach rank 0, so neither is silent.
  const std::string cut = fmt::format(
      "(until [ -s {} ]; do sleep 0.05; done; ip -n node2 neigh replace 10.77.0.3 lladdr 02:00:00:00:00:99 "
      "dev fab0) &",
      folder / "rows.csv");
  const Outcome outcome =
      run("SETUP='" + cut + "' " + fake_nodes("1,1,1") +
          "fabmark-alltoall -S 48K --duration 1000 --interval 0.05 --timeout 2 --backend fabric --csv " +
          folder / "rows.csv");
  EXPECT_EQ(outcome.status, 3) << outcome;
  EXPECT_THAT(outcome.err,
              ContainsRegex("no data has moved for 2 s during timing 48k.*rank 2 on node3 waits"));
}

TEST(Faults, ASlowLinkIsNoTimeoutEvenForARankThatOnlyWaits) {
  SKIP_WITHOUT_FAKE_NODES();
  // One message takes 2.6 s, during which rank 1 sees nothing move.
  const std::string slow = "tc -n node1 qdisc add dev fab0 root tbf rate 10mbit burst 32kb latency 50ms";
  const Outcome outcome = run("SETUP='" + slow + "' " + fake_nodes("2,1") +
                              "fabmark-broadcast -S 3M --tile 3M -I 1 -w 0 --timeout 1.5 --backend hybrid");
  EXPECT_EQ(outcome.status, 0) << outcome;
}

}  // namespace
}  // namespace fabmark::test
