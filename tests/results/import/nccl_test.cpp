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

}  // namespace
}  // namespace fabmark::test
