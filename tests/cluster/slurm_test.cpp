#include <fmt/core.h>
#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include <string>
#include <vector>

#include "cluster/script_run.hpp"
#include "util/text.hpp"

namespace fabmark::test {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;
using ::testing::Pair;
using ::testing::SizeIs;
using ::testing::StartsWith;

class Slurm : public ::testing::Test {
 protected:
  void SetUp() override {
    SKIP_WITHOUT_NAMESPACES();
    SKIP_WITHOUT_PROGRAM("sbatch");
    if (run("mpirun --version | grep -q 'Open MPI'").status != 0) GTEST_SKIP() << "these jobs need Open MPI";
  }

  /// Runs a bash script on the login node of a cluster with node1 and node2.
  static ScriptRun on_login_node(const std::string& script) {
    return run_script("exec slurm-cluster 'bash -e ../script'", script);
  }

  /// Ends a job that would measure for ever by `command`, which has its number in $job. Returns its log.
  static std::string interrupt(const std::string& allocation, const std::string& command) {
    const ScriptRun job = on_login_node(fmt::format(R"sh(
      job=$(sbatch --parsable {} -o log --wrap 'srun --mpi=pmix fabmark-allreduce --backend fabric \
        -S 64K --duration 1000 --interval 0.2 --csv rows.csv --json rows.json')
      until grep -qs '"step": 2' rows.json; do [[ $(squeue -h) ]]; sleep 0.1; done
      cp rows.csv earlier.csv
      {}
      while [[ $(squeue -h) ]]; do sleep 0.1; done
      pgrep -a fabmark >leftovers || true
      srun --nodes 2 find /dev/shm -type f >>leftovers)sh",
                                                    allocation, command));
    EXPECT_EQ(job.outcome.status, 0) << job.outcome << job.file("log");
    EXPECT_THAT(job.file("rows.csv"), StartsWith(job.file("earlier.csv")));
    const std::size_t rows = job.rows("rows.csv").size();
    EXPECT_GE(rows, 2);
    EXPECT_GE(nlohmann::json::parse(job.file("rows.json")).at("results").size() + 1, rows);
    EXPECT_EQ(job.file("leftovers"), "");
    return job.file("log");
  }
};

/// The lines that Slurm's own commands did not write.
std::vector<std::string> messages_in(const std::string& log) {
  std::vector<std::string> messages;
  for (const std::string_view line : split(log, '\n')) {
    if (!line.empty() && !line.starts_with("srun:") && !line.starts_with("salloc:"))
      messages.emplace_back(line);
  }
  return messages;
}

TEST_F(Slurm, TheDocumentedJobRuns) {
  const ScriptRun job = on_login_node("page='" FABMARK_SOURCE_DIR R"sh(/docs/new-cluster.md'
    sed -n '/^#!/,/^```/p' "$page" | sed '$d' >job
    sbatch --wait --nodes 2 --ntasks-per-node 2 -o log job
    mv alltoall-*.csv rows.csv)sh");
  ASSERT_EQ(job.outcome.status, 0) << job.outcome << job.file("log");
  EXPECT_THAT(job.file("log"), AllOf(HasSubstr("2 ranks on 2 nodes"), Not(HasSubstr("warning"))));
  EXPECT_THAT(job.rows("rows.csv"),
              AllOf(SizeIs(3), Each(Contains(Pair("ranks", "4"))),
                    Each(Contains(Pair("hosts", "node1 node2"))), Each(Contains(Pair("wrong", "0")))));
}

// The limits are far from what any machine does: first too low to miss, then too high to reach.
TEST_F(Slurm, TheShippedLimitsFileRunsOnFourNodes) {
  const ScriptRun job = run_script("CLUSTER_NODES=4 exec slurm-cluster 'salloc --nodes 4 bash -e ../script'",
                                   "limits='" FABMARK_SOURCE_DIR R"sh(/examples/cluster.toml'
    accept() { fabmark-accept "$limits" --set seconds=0.05 --set size=1M --set latency_us=1e6 "$@"; }
    accept --set launcher='srun --mpi=pmix --ntasks-per-node 1' --set link_speed=1M \
      --set survey='--threshold 100 --latency-factor 1e6 --duration 0.02' --out kept --json run.json --html page
    accept --set link_speed=100T kept >again || echo $? >status)sh");
  ASSERT_EQ(job.outcome.status, 0) << job.outcome;
  const nlohmann::json checks = nlohmann::json::parse(job.file("run.json")).at("checks");
  ASSERT_THAT(checks, SizeIs(11));
  EXPECT_EQ(checks[0].at("rows"), 12);
  for (const nlohmann::json& check : checks)
    EXPECT_EQ(check.at("limits")[0].at("worst_row").at("hosts"), "node1 node2 node3 node4") << check;
  EXPECT_THAT(job.file("page"), HasSubstr("PASS: 11 of 11 checks passed"));
  EXPECT_EQ(job.file("status"), "1\n");
  EXPECT_THAT(job.file("again"), AllOf(HasSubstr("every link is slow on eth0"), HasSubstr("FAIL: 9 of 11")));
}

TEST_F(Slurm, PairsAndTrafficNeedNoServer) {
  const ScriptRun jobs = on_login_node(R"sh(
    job() { srun --mpi=pmix --nodes 2 --ntasks 4 "$@" -I 8 -w 0 -S 64K -v --append --csv rows.csv; }
    job fabmark-bandwidth --pairs
    job fabmark-traffic --pattern ring)sh");
  ASSERT_EQ(jobs.outcome.status, 0) << jobs.outcome;
  EXPECT_THAT(column(jobs.rows("rows.csv"), "streams"), ElementsAre("2", "4"));
  EXPECT_THAT(column(jobs.rows("rows.csv"), "wrong"), Each("0"));
}

TEST_F(Slurm, ACancelledJobKeepsItsRowsAndLeavesNothing) {
  EXPECT_THAT(interrupt("--nodes 1 --ntasks 2", "scancel $job"),
              HasSubstr("ended by SIGTERM during timing 64k"));
}

// Slurm looks at time limits every 30 s.
TEST_F(Slurm, AJobAtItsTimeLimitKeepsItsRowsAndLeavesNothing) {
  EXPECT_THAT(interrupt("--nodes 2 --time 10", "scontrol update job $job EndTime=now"),
              AllOf(HasSubstr("DUE TO TIME LIMIT"), HasSubstr("ended by SIGTERM during timing 64k")));
}

TEST_F(Slurm, TheWrongMpiOptionGetsOneLineForTheJob) {
  const ScriptRun jobs = on_login_node(R"sh(
    srun --ntasks 4 fabmark-barrier 2>none || echo $? >>statuses
    srun --ntasks 4 --mpi=pmi2 --kill-on-bad-exit fabmark-barrier 2>pmi2 || echo $? >>statuses)sh");
  EXPECT_THAT(jobs.file("statuses"), StartsWith("2\n"));
  EXPECT_THAT(messages_in(jobs.file("statuses")), SizeIs(2));
  EXPECT_THAT(messages_in(jobs.file("none")), ElementsAre(HasSubstr("Give srun --mpi=pmix")));
  EXPECT_THAT(messages_in(jobs.file("pmi2")), Contains(HasSubstr("Give srun --mpi=pmix")).Times(1));
}

TEST_F(Slurm, OnlyALoneRankInAJobOfSeveralTasksGetsAWarning) {
  const ScriptRun jobs = on_login_node(R"sh(
    barrier() { "${@:2}" fabmark-barrier -I 2 --backend mpi --csv "$1.csv" >/dev/null 2>"$1"; }
    batch() { sbatch --wait "$1" -o /dev/null -e "$2" --wrap "fabmark-barrier -I 2 --backend mpi --csv $2.csv"; }
    SLURM_MPI_TYPE=pmix barrier default srun --nodes 2
    barrier mpirun salloc --nodes 2 mpirun -np 2 --map-by node
    barrier one-task salloc --nodes 2 srun --nodes 1 --ntasks 1
    barrier small-job salloc --ntasks 1
    barrier shell salloc --nodes 2
    batch --ntasks=3 batch)sh");
  ASSERT_EQ(jobs.outcome.status, 0) << jobs.outcome;
  for (const auto& [name, ranks] :
       {std::pair{"default", 2}, {"mpirun", 2}, {"one-task", 1}, {"small-job", 1}}) {
    EXPECT_THAT(messages_in(jobs.file(name)), IsEmpty()) << name;
    EXPECT_EQ(jobs.rows(name + std::string(".csv")).at(0).number("ranks"), ranks) << name;
  }
  EXPECT_THAT(messages_in(jobs.file("shell")),
              ElementsAre(HasSubstr("one rank runs, in a Slurm job of 2 tasks")));
  EXPECT_THAT(messages_in(jobs.file("batch")),
              ElementsAre(HasSubstr("one rank runs, in a Slurm job of 3 tasks")));
  EXPECT_THAT(jobs.rows("batch.csv"), SizeIs(1));
}

}  // namespace
}  // namespace fabmark::test
