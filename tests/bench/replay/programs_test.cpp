#include <gmock/gmock.h>

#include "support/mpi.hpp"

namespace fabmark::test {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

class Replay : public ::testing::Test {
 protected:
  std::string file_with(const std::string& text) const {
    write_file(folder / "file", text);
    return folder / "file";
  }

  static std::vector<Row> right_rows(const std::string& command) {
    const Outcome outcome = run(command + " -I 2 -w 0 -v --csv -");
    EXPECT_EQ(outcome.status, 0) << outcome;
    EXPECT_THAT(column(outcome.rows(), "wrong"), Each("0"));
    return outcome.rows();
  }

  TempDir folder;
};

TEST_F(Replay, ATrainingStepRunsOnEveryBackEndAndMatchesItsEstimate) {
  const std::string step =
      "fabmark-replay --model " FABMARK_SOURCE_DIR
      "/examples/small-experts.json --tp 2 --dp 2 --ep 2 --tokens 32 --tflops 1 --zipf 1 "
      "--bucket 4M --topology 2x2 --link-speed 100G";
  const std::vector<Row> rows = right_rows(mpirun(4) + step);
  const std::vector<Row> estimate = run(step + " --estimate --csv -").rows();
  ASSERT_EQ(estimate.size(), 9);
  ASSERT_EQ(rows.size(), 3 * estimate.size());
  for (std::size_t i = 0; i < rows.size(); ++i) {
    for (const char* name : {"variant", "bytes", "limit_us"})
      EXPECT_EQ(rows[i].at(name), estimate[i / 3].at(name)) << name;
  }
  const Row& whole = rows.back();
  EXPECT_EQ(whole.at("variant"), "step");
  EXPECT_GT(whole.number("limit_us"), whole.number("compute_us"));
  EXPECT_NEAR(whole.number("compute_us") + whole.number("waiting_us"), whole.number("p50_us"), 1);
}

TEST_F(Replay, ALongStepIsSampledAndItsRowsPassTheGateAndTheReport) {
  const std::string workload = file_with(
      "ranks = 2\n[[op]]\ncollective = 'allreduce'\nbytes = 64\nrepeat = 1_000_000\ncompute_us = 1000\n");
  const std::string csv = folder / "rows.csv";
  const Outcome outcome =
      run(mpirun(2) + "fabmark-replay --duration 0.03 --backend hybrid,mpi --mpi-algorithm ring --csv " +
          csv + " " + workload);
  ASSERT_EQ(outcome.status, 0) << outcome;
  EXPECT_THAT(outcome.out, HasSubstr("the step is sampled"));
  const std::vector<Row> rows = parse_csv(read_file(csv));
  EXPECT_THAT(column(rows, "algorithm"),
              ElementsAre("recursive-doubling", "native", "4:ring", "auto", "native", "fastest"));
  EXPECT_THAT(rows.back().at("caveats"), HasSubstr("sampled"));
  EXPECT_EQ(rows.back().number("compute_us"), 1e9);
  EXPECT_GE(rows.back().number("p50_us"), 1e9);
  EXPECT_THAT(run("fabmark-compare " + csv + " " + csv).out, HasSubstr("6 same"));
  EXPECT_THAT(run("fabmark-report -o - " + csv).out, HasSubstr("The replayed step is fastest on "));
}

/// A shaped link cannot be beaten, so this bounds the time from below only.
TEST_F(Replay, AsyncGroupsShareALinkAndTheCardsGiveItsSpeed) {
  SKIP_WITHOUT_FAKE_NODES();
  const std::string call = "[[op]]\ncollective = 'allreduce'\nbytes = '512K'\nasync = true\n";
  const std::string workload = file_with("ranks = 4\ngroups = { a = [[0, 2]], b = [[1, 3]] }\n" + call +
                                         "name = 'a'\ngroup = 'a'\n" + call + "name = 'b'\ngroup = 'b'\n");
  const std::vector<Row> rows =
      right_rows("SETUP='tc -n node1 qdisc add dev fab0 root tbf rate 200mbit burst 72kb latency 50ms' " +
                 fake_nodes("2,2") + "fabmark-replay --backend hybrid " + workload);
  ASSERT_EQ(rows.size(), 3);
  EXPECT_NEAR(rows[0].number("limit_us"), 512.0 * 1024 / 1250, 0.01) << "a veth reports 10 Gbit/s";
  EXPECT_NEAR(rows[2].number("limit_us"), 2 * rows[0].number("limit_us"), 0.01);
  EXPECT_GT(rows[2].number("min_us"), (1024.0 - 72) * 1024 / 25);
}

TEST_F(Replay, AFileForOtherRanksIsExit2WithItsLine) {
  const Outcome outcome =
      run(mpirun(2) + "fabmark-replay " + file_with("\nranks = 4\n[[op]]\ncollective = 'barrier'\n"));
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, HasSubstr("file:2: the workload is for 4 ranks, but the job has 2"));
}

TEST_F(Replay, TheTunerSearchesJustTheWorkloadsCallsInTheirGroups) {
  const std::string workload = file_with(
      "ranks = 4\ngroups.a = [[0, 1], [2, 3]]\n[[op]]\ncollective = 'allgather'\nbytes = '4K'\nbuffers = "
      "'private'\ngroup = 'a'\n"
      "[[op]]\nname = 'skewed'\ncollective = 'alltoall'\nbytes = '4K'\nzipf = 1\n");
  const Outcome outcome = run(mpirun(4) + "fabmark-tune --print " + workload);
  ASSERT_EQ(outcome.status, 0) << outcome;
  EXPECT_THAT(outcome.out,
              ::testing::ContainsRegex(
                  "No rule can describe skewed\n.*\nallgather +2k-8k +private [^\n]*\ntopology any\n"));
}

TEST_F(Replay, AlltoallTakesAMatrixOfBytes) {
  const std::string command = "fabmark-alltoall --topology 3x1 --backend all --matrix ";
  const std::vector<Row> rows =
      right_rows(mpirun(3) + command +
                 file_with("\xEF\xBB\xBF"
                           "1 2e3\t0 9\r\n\r\n50 100 70001 9\r\n0 0 0 9\r\n9 9 9 9"));
  ASSERT_EQ(rows.size(), 3);
  EXPECT_EQ(rows[0].at("bytes") + " " + rows[0].at("dtype"), "70151 int8");
  EXPECT_EQ(rows[0].number("network_bytes"), 2000 + 50 + 70001);
  const Outcome ragged = run(mpirun(3) + command + file_with("1 2 3\n4 5\n"));
  EXPECT_EQ(ragged.status, 2);
  EXPECT_THAT(ragged.err, HasSubstr("file:2: this row has 2 numbers"));
}

TEST_F(Replay, TheCombineSendsBackWhatTheDispatchSent) {
  const std::string command =
      mpirun(3) + "fabmark-alltoall --topology 2,1 --backend hybrid,mpi --dtype fp8 --counts 1001,0,3";
  const Row dispatch = right_rows(command).at(0);
  const Row combine = right_rows(command + " --combine").at(0);
  EXPECT_EQ(combine.at("variant"), "counts-1001+0+3/combine");
  EXPECT_EQ(dispatch.number("network_bytes"), 1001 + 2 * 3);
  EXPECT_EQ(combine.at("network_bytes"), dispatch.at("network_bytes"));
}

TEST_F(Replay, AllgatherAndAlltoallOverlapTileByTile) {
  for (const char* program : {"fabmark-allgather", "fabmark-alltoall --in-place"}) {
    const std::vector<Row> rows = right_rows(
        mpirun(2) + program + " -S 100002 --dtype fp8 --tile 16K --compute-us 50 --compute-kind time");
    ASSERT_EQ(rows.size(), 3);
    for (const Row& row : rows)
      EXPECT_GE(row.number("p50_us"), 4 * 50) << "the computing of four tiles or more";
  }
}

}  // namespace
}  // namespace fabmark::test
