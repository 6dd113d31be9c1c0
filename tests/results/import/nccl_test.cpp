#include <fmt/core.h>

#include <filesystem>

#include "results/fixtures.hpp"

namespace fabmark::test {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

std::vector<std::string> times_in(std::string_view text) {
  std::vector<std::string> times;
  for (const Result& row : rows_in(text))
    times.push_back(fmt::format("{} {}", row.variant, row.mean_us.value_or(-1)));
  return times;
}

constexpr std::string_view two_groups =
    "#      out-of-place   in-place\n"
    "# size count type redop root time algbw busbw #wrong time algbw busbw #wrong";

TEST(Nccl, FurtherColumnsDoNotShiftTheGroups) {
  const auto expected = ElementsAre("sum out-of-place 11", "sum in-place 21");
  const char* row = "1024 256 float sum -1 11.00 0.10 0.10 0 21.00 0.10 0.10 0";
  EXPECT_THAT(times_in(fmt::format("{} algo proto nchannels\n{} RING LL 2\n", two_groups, row)), expected);
  EXPECT_THAT(times_in(fmt::format("{} timestamp\n{} 2026-01-02 03:04:05\n", two_groups, row)), expected);
  EXPECT_THAT(times_in(fmt::format(
                  "# timestamp size count type redop root time algbw busbw #wrong time algbw busbw #wrong\n"
                  "2026-01-02 03:04:05 {}\n",
                  row)),
              expected);
  EXPECT_THAT(
      times_in("#   out-of-place (+ per-iteration)   in-place (+ per-iteration)\n"
               "# size count type redop cputime algbw #wrong i_min i_cv% cputime algbw #wrong i_min i_cv%\n"
               "1024 256 float sum 11.00 0.10 0 9.00 1.00 21.00 0.10 0 19.00 1.00\n"),
      expected);
  EXPECT_FAILS(UsageError, rows_in(fmt::format("{}\n{} 5.00\n", two_groups, row)),
               "14 columns and its header 13");
}

TEST(Nccl, ASingleGroupIsNamedByTheLineAboveTheHeader) {
  for (const std::string group : {"in-place", "out-of-place"}) {
    EXPECT_THAT(times_in(fmt::format("#   {}\n# size count type redop root time algbw busbw #wrong\n"
                                     "1024 256 float sum -1 21.00 0.10 0.10 0\n",
                                     group)),
                ElementsAre("sum " + group + " 21"));
  }
}

TEST(Nccl, OlderVersions) {
  const std::string header = "# size count type redop time algbw busbw error time algbw busbw error\n";
  EXPECT_THAT(times_in(header + "4096 128 float   20.00 0.20 0.18 N/A 21.00 0.20 0.17 N/A\n"),
              ElementsAre("out-of-place 20", "in-place 21"));
  EXPECT_THAT(
      times_in(fmt::format("{}\n4096 128 float   3 20.00 0.20 0.18 N/A 21.00 0.20 0.17 N/A\n", two_groups)),
      ElementsAre("root 3 out-of-place 20", "root 3 in-place 21"));
  EXPECT_THAT(times_in("#   Rank  0 Pid 7 on 4gpu device 0\n" + header +
                       "8 2 float max4gpu:7:7 [0] NCCL INFO Launch mode Parallel\n"
                       " 20.00 0.20 0.18 0e+00 21.00 0.20 0.17 0e+00\n"),
              ElementsAre("max out-of-place 20", "max in-place 21"));
  EXPECT_THAT(times_in("# bytes N type op time algbw busbw res\n1000 250 int sum 0.125 1.00 0.00 0e+00\n"),
              ElementsAre("sum 125"));
  EXPECT_EQ(rows_in(header + "8 2 float sum 20.00 0.20 0.18 0e+00 21.00 0.20 0.17 2e-01*\n").at(1).wrong, 1);
}

/// A log that does not name its collective. alltoall does not validate its in-place result.
std::string unnamed_log(double time, bool alltoall) {
  return fmt::format(
      "{0}\n4096 512 float none -1 {1:.2f} 0.20 0.10 0 {1:.2f} 0.20 0.10 {2}\n# Out of bounds values : 0 "
      "OK\n",
      two_groups, time, alltoall ? "N/A" : "0");
}

/// Five launches each of allgather and alltoall, of which alltoall is twice as slow in NEW.
Comparison compare_logs_named(const std::string& allgather, const std::string& alltoall) {
  const TempDir folder;
  for (const std::string side : {"base/", "new/"}) {
    for (const std::string& name : {allgather, alltoall})
      std::filesystem::create_directories(std::filesystem::path(folder / (side + name)).parent_path());
    for (int i = 0; i < 5; ++i) {
      write_file(folder / fmt::format("{}{}{}", side, allgather, i), unnamed_log(20 + i * 0.1, false));
      write_file(folder / fmt::format("{}{}{}", side, alltoall, i),
                 unnamed_log((side == "new/" ? 100 : 50) + i * 0.1, true));
    }
  }
  return compare(ResultSet::load(folder / "base"), ResultSet::load(folder / "new"), {});
}

TEST(Nccl, LogsOfDifferentCollectivesAreNotPooled) {
  for (const Comparison& named : {compare_logs_named("all_gather.", "alltoall."),
                                  compare_logs_named("AllGather/run", "all-to-all/run")}) {
    EXPECT_EQ(headline(named), "FAIL: 2 slower, 2 same");
    EXPECT_EQ(named.verdicts[0].key[KeyColumn::algorithm], "alltoall_perf");
    EXPECT_FALSE(named.pools_unnamed_logs);
  }
  const Comparison unnamed = compare_logs_named("job1", "job2");
  EXPECT_EQ(headline(unnamed), "FAIL: 2 slower, 2 same");
  EXPECT_THAT(remarks_on(unnamed), Contains(HasSubstr("do not say which collective")));
}

TEST(Nccl, ANameHoldsForOneTable) {
  const std::string log = unnamed_log(1, false);
  const auto rows = rows_in("# Collective test starting: gather_perf\n" + log +
                            "# Collective test concluded: gather_perf\n" + log +
                            "+ mpirun -np 2 build/reduce_scatter_perf -b 4K\n" + log);
  ASSERT_EQ(rows.size(), 6);
  EXPECT_EQ(rows[0].algorithm, "gather_perf");
  EXPECT_EQ(rows[2].algorithm, "");
  EXPECT_EQ(rows[4].algorithm, "reduce_scatter_perf");
}

TEST(Nccl, JsonGivesTheRowsOfTheTable) {
  const auto table = rows_in(sample("nccl.txt"));
  const auto measured = [](const Result& row) {
    return std::tuple(RowKey::of(row), row.mean_us, row.mb_per_s, row.bus_mb_per_s, row.wrong, row.run_id);
  };
  // Older rccl-tests write each row as a document.
  const std::string row_by_row = replaced(sample("rccl.json"), {{"[", ""}, {"]", ""}, {"},", "}"}});
  const std::string version_last =
      replaced(sample("nccl.json"),
               {{R"("nccl_version":22803,)", ""}, {R"("errors")", R"("nccl_version":22803,"errors")"}});
  for (const std::string& json : {sample("nccl.json"), version_last, sample("rccl.json"), row_by_row}) {
    const auto rows = rows_in(json);
    ASSERT_EQ(rows.size(), table.size());
    for (std::size_t i = 0; i < rows.size(); ++i) EXPECT_TRUE(measured(rows[i]) == measured(table[i])) << i;
  }
}

TEST(Nccl, JsonDescribesItsLaunch) {
  const std::string json = sample("nccl.json");
  const Result row = rows_in(replaced(json, {{R"("ngpus":1)", R"("ngpus":4)"}})).at(0);
  EXPECT_EQ(row.ranks, 8);
  EXPECT_EQ(row.hosts, "gpu1 gpu2");
  EXPECT_EQ(row.environment, "NCCL 22803 NCCL_ALGO=Ring");
  EXPECT_EQ(row.started_at, "2026-01-02T03:04:05");
  EXPECT_EQ(rows_in(replaced(json, {{":12.0", ":0"}})).back().variant, "out-of-bounds check");
  EXPECT_FAILS(UsageError, rows_in(replaced(json, {{"20.48", R"("nan")"}})), "mean_us is NaN");
  EXPECT_FAILS(UsageError, rows_in(json.substr(0, json.find(R"(,"out_of_bounds")")) + "}"), "stopped before");
}

/// A run on two hosts, up to its header, that announces the sizes 1 MB and 4 MB.
std::string nccl_start(std::string_view groups = "00") {
  std::string log =
      "# nThread 1 nGpus 1 minBytes 1000000 maxBytes 4000000 step: 4(factor)\n# Using devices\n";
  for (std::size_t rank = 0; rank < groups.size(); ++rank)
    log += fmt::format("#  Rank {} Group {} Pid 7 on gpu{} device 0\n", rank, groups[rank], rank % 2);
  return log + std::string(two_groups) + "\n";
}

const std::string nccl_first_row = "1000000 250000 float sum -1 100.0 10.00 10.00 0 125.0 8.00 8.00 0\n";
const std::string nccl_last_row = "4000000 1000000 float sum -1 400.0 10.00 10.00 0 500.0 8.00 8.00 0\n";

TEST(Nccl, ARunThatDiedIsRefused) {
  const std::string begun = nccl_start() + nccl_first_row;
  for (const char* end :
       {"gpu1: Test NCCL failure common.cu:500 'remote process exited'\n",
        "gpu1: Test CUDA failure common.cu:9 'out of memory'\n", "gpu1: Test timeout (9s)\n",
        "slurmstepd: error: *** STEP 7.0 ON gpu0 CANCELLED AT 2026-01-02T03:04:05 ***\n"})
    EXPECT_FAILS(UsageError, rows_in(begun + end), fmt::format("file:8: the run failed: {}", trim(end)));
  const std::string whole = begun + nccl_last_row;
  for (const std::string& log : {begun, begun + whole, whole + nccl_start()})
    EXPECT_FAILS(UsageError, rows_in(log), "stopped before its last size");
  EXPECT_EQ(rows_in(whole + whole).size(), 8) << "only the footers are missing";
  EXPECT_EQ(
      rows_in(nccl_start() + "# Reducing maxBytes to 2000000 due to memory limitation\n" + nccl_first_row)
          .size(),
      2);
}

TEST(Nccl, SeparateCopiesAreNotOneJob) {
  const std::string rows = nccl_first_row + nccl_last_row + "# Out of bounds values : 0 OK\n";
  EXPECT_FAILS(UsageError, rows_in(nccl_start() + nccl_start() + rows + rows), "rank 0 comes twice");
  EXPECT_EQ(rows_in(nccl_start() + rows + nccl_start() + rows).back().ranks, 2);
}

TEST(Nccl, SplitGroups) {
  const Result whole = rows_in(nccl_start("0000") + nccl_first_row + nccl_last_row).at(0);
  EXPECT_EQ(whole.ranks, 4);
  EXPECT_EQ(whole.groups, std::nullopt);
  const Result split = rows_in(nccl_start("0101") + nccl_first_row + nccl_last_row).at(0);
  EXPECT_EQ(split.ranks, 2);
  EXPECT_EQ(split.groups, 2);
  const Result json =
      rows_in(replaced(sample("nccl.json"), {{R"("rank":1,"group":0)", R"("rank":1,"group":1)"}})).at(0);
  EXPECT_EQ(json.ranks, 1);
  EXPECT_EQ(json.groups, 2);
}

TEST(Nccl, AWarningMayBreakARow) {
  const std::string warning = "\ngpu1:4:5 [0] transport/net_ib.cc:100 NCCL WARN NET/IB : Got async event\n";
  EXPECT_THAT(
      times_in(nccl_start() + replaced(nccl_first_row, {{" -1 ", " -1" + warning}, {" 0 ", " 0" + warning}}) +
               nccl_last_row),
      ElementsAre("sum out-of-place 100", "sum in-place 125", "sum out-of-place 400", "sum in-place 500"));
  EXPECT_FAILS(UsageError,
               rows_in(nccl_start() + replaced(nccl_first_row, {{" 8.00 0", ""}}) + nccl_last_row),
               "the row of size 1000000 is cut off");
}

}  // namespace
}  // namespace fabmark::test
