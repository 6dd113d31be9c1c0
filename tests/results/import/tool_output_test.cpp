#include <fmt/core.h>

#include <array>

#include "results/compare/matching.hpp"
#include "results/fixtures.hpp"
#include "results/schema/formats.hpp"
#include "results/schema/table.hpp"

namespace fabmark::test {
namespace {

using namespace results;

using ::testing::ElementsAre;

std::string as_csv_rows(std::string_view text) {
  std::string csv;
  for (const Result& row : rows_in(text)) csv += csv_row(row);
  return csv;
}

TEST(ToolOutput, FabtestsTablesAndFiPingpong) {
  const auto rows = rows_in(sample("fabtests.txt"));
  ASSERT_EQ(rows.size(), 5);
  EXPECT_EQ(rows[1].benchmark, "fabtests pingpong");
  EXPECT_EQ(rows[1].bytes, 1536);
  EXPECT_EQ(rows[1].mean_us, 10);
  EXPECT_EQ(rows[2].bytes, MiB);
  EXPECT_EQ(rows[2].mb_per_s, 4194.3);
  EXPECT_EQ(rows[3].variant, "int32_sum_lat");
  EXPECT_EQ(rows[4].benchmark, "fi_pingpong");
  EXPECT_EQ(rows[4].mean_us, 12.5);
}

TEST(ToolOutput, FabtestsYaml) {
  const auto rows = rows_in(sample("fabtests.yaml"));
  ASSERT_EQ(rows.size(), 2);
  EXPECT_EQ(rows[1].benchmark, "fabtests bandwidth");
  EXPECT_EQ(rows[1].variant, "fi_rma_bw");
  EXPECT_EQ(rows[1].provider, "verbs");
  EXPECT_EQ(rows[1].settings, "-o read");
  EXPECT_EQ(rows[1].bytes, 4096);
  EXPECT_EQ(rows[1].transfers_per_s, 250'000);
}

TEST(ToolOutput, OsuWithOptionalColumnsAndFailedValidation) {
  const auto rows = rows_in(sample("osu.txt"));
  ASSERT_EQ(rows.size(), 6);
  EXPECT_EQ(rows[0].benchmark, "OSU MPI Allreduce Latency");
  EXPECT_EQ(rows[0].dtype, "MPI_INT");
  EXPECT_EQ(rows[0].mean_us, 1.5);
  EXPECT_EQ(rows[0].p99_us, 2.5);
  EXPECT_EQ(rows[0].wrong, 0);
  EXPECT_EQ(rows[1].wrong, 1);
  EXPECT_EQ(rows[2].bytes, 8);
  EXPECT_EQ(rows[2].run_id, rows[1].run_id);
  EXPECT_EQ(rows[3].bytes, std::nullopt);
  EXPECT_EQ(rows[3].mean_us, 3.25);
  EXPECT_EQ(rows[4].transfers_per_s, 2e6);
  EXPECT_EQ(rows[5].mean_us, 9);
  EXPECT_EQ(rows[5].hidden_share, 0.5);
}

TEST(ToolOutput, OsuWindowProfile) {
  const auto rows = rows_in(
      "# OSU MPI Multiple Bandwidth / Message Rate Test v5.8\n#   1   2\n8  1.50  2.50\n\n"
      "# Message Rate Profile\n#   1   2\n8  187500.00  312500.00\n");
  ASSERT_EQ(rows.size(), 2);
  EXPECT_EQ(rows[1].variant, "window 2");
  EXPECT_EQ(rows[1].mb_per_s, 2.5);
}

TEST(ToolOutput, ImbWithGroupsDefectsAndSkippedSizes) {
  const auto rows = rows_in(sample("imb.txt"));
  ASSERT_EQ(rows.size(), 7);
  EXPECT_EQ(rows[0].benchmark, "IMB PingPong");
  EXPECT_EQ(rows[0].wrong, 0);
  EXPECT_EQ(rows[1].wrong, 1);
  EXPECT_EQ(rows[2].bytes, GiB);
  EXPECT_EQ(rows[2].note, "skipped: out-of-mem");
  EXPECT_EQ(rows[4].variant, "group 1");
  EXPECT_EQ(rows[4].ranks, 4);
  EXPECT_EQ(rows[4].mean_us, 3);
  EXPECT_EQ(rows[5].ranks, 8);
  EXPECT_EQ(rows[5].mean_us, 5);
  EXPECT_EQ(rows[6].variant, "non-aggregate");
  EXPECT_EQ(rows[6].mb_per_s, 128);
}

TEST(ToolOutput, ImbsMegabyteIsFoundFromTheSizeAndTheTime) {
  const auto rate_in = [](const std::string& log) { return rows_in(log).at(0).mb_per_s.value_or(0); };
  const std::string pingpong = "# Benchmarking PingPong\n#bytes #repetitions t[usec] Mbytes/sec\n";
  EXPECT_DOUBLE_EQ(rate_in(pingpong + "1048576 40 100.00 10000.00\n"), 10485.76);
  EXPECT_DOUBLE_EQ(rate_in(pingpong + "1048576 40 100.00 10485.76\n"), 10485.76);
  EXPECT_DOUBLE_EQ(rate_in("# Benchmarking Exchange\n#bytes #repetitions t_max[usec] t_avg[usec] Mbytes/sec\n"
                           "1048576 40 400.00 380.00 10000.00\n"),
                   10485.76);
  EXPECT_DOUBLE_EQ(
      rate_in("# Benchmarking Uniband\n#bytes #repetitions Mbytes/sec Msg/sec\n1048576 40 10000.00 10000\n"),
      10485.76);
}

TEST(ToolOutput, ALaunchersReportOfADeathCountsInsideATable) {
  const std::string death =
      "mpirun noticed that process rank 1 with PID 0 on node n2 exited on signal 9 (Killed).\n";
  EXPECT_FAILS(UsageError, rows_in("# Size Latency (us)\n1 0.25\n" + death),
               "file:3: the run failed: mpirun");
  EXPECT_EQ(rows_in(death + "# Size Latency (us)\n1 0.25\n").size(), 1);
  EXPECT_EQ(rows_in(sample("osu.txt") + death).at(1).wrong, 1);
}

TEST(ToolOutput, NcclWithDebugMessagesInsideARow) {
  const auto rows = rows_in(sample("nccl.txt"));
  ASSERT_EQ(rows.size(), 4);
  EXPECT_EQ(rows[0].variant, "sum out-of-place");
  EXPECT_EQ(rows[0].mean_us, 20.48);
  EXPECT_EQ(rows[1].mean_us, 10.24);
  EXPECT_EQ(rows[1].wrong, std::nullopt);
  EXPECT_EQ(rows[3].variant, "sum in-place");
  EXPECT_EQ(rows[3].algorithm, "all_reduce_perf");
  EXPECT_EQ(rows[3].ranks, 2);
  EXPECT_EQ(rows[3].hosts, "gpu1 gpu2");
  EXPECT_EQ(rows[3].bus_mb_per_s, 8000);
  EXPECT_EQ(rows[3].wrong, 12);
}

TEST(ToolOutput, OldNcclFailsOnlyByItsFooter) {
  const std::string table =
      "#  size  count  type  redop  time  algbw  busbw  error  time  algbw  busbw  error\n"
      "   8     2      float sum    9.50  0.00   0.00   2e-07  9.25  0.00   0.00   1e-07\n";
  EXPECT_EQ(rows_in(table + "# Out of bounds values : 0 OK\n").back().wrong, std::nullopt);
  EXPECT_EQ(rows_in(table + "# Out of bounds values : 3 FAILED\n").back().wrong, 1);
}

TEST(ToolOutput, TagsAndLineEndingsChangeNothing) {
  for (const char* name : {"fabtests.txt", "fabtests.yaml", "osu.txt", "imb.txt", "nccl.txt", "perftest.txt",
                           "perftest-4.5.json", "ucx.txt", "ucx.csv"}) {
    const std::string text = sample(name);
    for (const char* tag :
         {"", "[1,0]<stdout>:", " 0: ", "[0] ", "\x1B[1;32m\u00A0", "2026-01-02T03:04:05.6789Z "}) {
      std::string tagged;
      for (const std::string_view line : split(text, '\n')) tagged += fmt::format("{}{}\r\n", tag, line);
      EXPECT_EQ(as_csv_rows(tagged), as_csv_rows(text)) << name << " with " << tag;
    }
  }
}

TEST(ToolOutput, ARepeatedTableIsAnotherLaunch) {
  for (const char* name : {"fabtests.txt", "fabtests.yaml", "osu.txt", "imb.txt", "nccl.txt", "perftest.txt",
                           "perftest.json", "iperf3-tcp.json", "rccl.json"}) {
    const auto rows = rows_in(sample(name) + sample(name));
    for (std::size_t i = 0; i < rows.size(); ++i) {
      EXPECT_EQ(rows[i].run_id, i < rows.size() / 2 ? "file#1" : "file#2") << name;
    }
  }
}

TEST(ToolOutput, CutRowsAndNanAreNamedWithTheirLine) {
  const std::string osu = "# OSU MPI Latency Test v7.4\n# Size  Latency (us)\n1  0.25\n";
  EXPECT_EQ(rows_in(osu + "2  0.35").size(), 2);
  EXPECT_FAILS(UsageError, rows_in(osu + "2  0.3"), "file:4: the file is cut off");
  EXPECT_FAILS(UsageError, rows_in(osu + "2"), "file:4: the row is cut off");
  EXPECT_FAILS(UsageError, rows_in(osu + "2  -nan\n"), "file:4: mean_us is NaN");
  EXPECT_FAILS(UsageError, rows_in(sample("fabtests.yaml").substr(0, 250)), "file:4: the row is cut off");
  EXPECT_FAILS(UsageError, rows_in(sample("fabtests.txt").substr(0, 150)), "file:3: the row is cut off");
  const std::string nccl = sample("nccl.txt");
  EXPECT_FAILS(UsageError, rows_in(nccl.substr(0, nccl.find("20.48"))), "cut off");
  EXPECT_FAILS(UsageError, rows_in("mpirun was unable to launch the specified application\n"),
               "holds no results");
}

std::vector<double> means_in(std::string_view text) {
  std::vector<double> means;
  for (const Result& row : rows_in(text)) means.push_back(row.mean_us.value_or(-1));
  return means;
}

TEST(ToolOutput, OsuHeadersWithoutASizeOrAHash) {
  EXPECT_THAT(means_in("# OSU MPI Non-blocking Barrier Latency Test v5.7.1\n\n"
                       "   Overall(us)  Compute(us)  Coll. Init(us)  Pure Comm.(us)  Overlap(%)\n"
                       "   30.00  20.00  2.00  19.00  47.37\n"),
              ElementsAre(30));
  const auto rows = rows_in("OSU MPI Latency Test v7.4\nSize  Latency (us)\n1  0.25\n");
  EXPECT_EQ(rows.at(0).benchmark, "OSU MPI Latency");
  EXPECT_EQ(rows.at(0).mean_us, 0.25);
}

TEST(ToolOutput, TagsInsideALineChangeNothing) {
  for (const char* tag :
       {"", "[1,0]<stdout>:", "Mon Jan  5 10:00:01 2026[1,0]<stdout>:", "Mon Jan  5 10:00:01 2026<stdout>:",
        "[Mon Jan  5 10:00:01 2026][prterun-n1-7@1,0]<stdout>:"}) {
    EXPECT_THAT(means_in(fmt::format("{0}# OSU MPI Non-blocking Gather Latency Test v5.3.2\n"
                                     "{0}# Size {0} Overall(us)  Overlap(%){0}1   3.00  33.33\n"
                                     "{0}2   3.{0}10 {0} 37.50\n",
                                     tag)),
                ElementsAre(3, 3.1))
        << tag;
  }
}

TEST(ToolOutput, RemarksBesideAndBetweenRowsAreIgnoredButFurtherNumbersAreNot) {
  const std::string imb =
      "# Benchmarking Sendrecv\n #bytes #repetitions t_avg[usec] Mbytes/sec\n1024 1000 2.10 930.91\n";
  EXPECT_THAT(means_in(imb + "2048 1000 9.20 435.74 <- why so slow"), ElementsAre(2.1, 9.2));
  EXPECT_THAT(means_in(imb + "# slow from here\n2048 1000 9.20 435.74\n"), ElementsAre(2.1, 9.2));
  EXPECT_THAT(means_in("# Size  Latency (us)\n1  0.25 (was 0.20)\n"), ElementsAre(0.25));
  EXPECT_FAILS(UsageError, rows_in(imb + "2048 1000 9.00 9.20 435.74\n"),
               "file:4: the row has 5 columns and its header 4");
}

TEST(ToolOutput, OnlyScatterOfTheRootedCollectivesHasItsSizeConverted) {
  const auto our_time_at_8_bytes = [](const std::string& theirs, std::string_view collective) {
    std::array sides{ResultSet("theirs"), ResultSet("ours")};
    for (const Result& row : rows_in(theirs)) sides[0].add(row);
    for (const Result& row :
         rows_in(fmt::format("benchmark,ranks,bytes,mean_us\n{0},4,8,1\n{0},4,32,5\n", collective)))
      sides[1].add(row);
    for (const Match& match : match_rows(sides[0], sides[1], {KeyColumn::benchmark})) {
      if (match.has_both()) return match.candidate->second.median(metric_named("mean"));
    }
    return std::optional<double>();
  };
  for (const auto& [title, collective, time] : {std::tuple("Scatter", "scatter", 5),
                                                {"Gather", "gather", 1},
                                                {"Reduce", "reduce", 1},
                                                {"Reduce_scatter", "reduce-scatter", 1}}) {
    const std::string osu =
        fmt::format("# OSU MPI {} Latency Test v7.4\n# Size Avg Latency(us)\n8 1.00\n", title);
    const std::string imb =
        fmt::format("# Benchmarking {}\n#bytes #repetitions t_avg[usec]\n8 10 1.00\n", title);
    EXPECT_EQ(our_time_at_8_bytes(osu, collective), time) << title;
    EXPECT_EQ(our_time_at_8_bytes(imb, collective), time) << title;
  }
}

TEST(ToolOutput, FabmarksTableNamesItsCollective) {
  const std::string table =
      "# 2 ranks on 1 node (n1)\nbytes iters total usec/xfer backend\n8 2 16 0.326 mpi\n";
  const auto rows =
      rows_in("# allgather, fp32, shared buffers\n" + table + "# alltoall, bf16, shared buffers\n" + table);
  ASSERT_EQ(rows.size(), 2);
  EXPECT_EQ(rows[0].benchmark, "allgather");
  EXPECT_EQ(rows[1].benchmark, "alltoall");
  EXPECT_EQ(rows[1].dtype, "bf16");
  EXPECT_EQ(rows[1].ranks, 2);
}

TEST(ToolOutput, FabmarksOwnTableAndYamlReadBack) {
  Result row{
      .variant = "sum, in place", .backend = "hybrid", .algorithm = "ring", .dtype = "fp32", .bytes = 4097};
  row.iterations = 10;
  row.elapsed_us = 25;
  row.mean_us = 2.5;
  row.wrong = 3;
  const Table table =
      standard_table({Cell::variant, Cell::dtype, Cell::backend, Cell::algorithm, Cell::wrong});
  for (const std::string& text : {table_header(table) + table_row(table, row),
                                  yaml_header({.command = "fabmark-allreduce -m"}) + yaml_row(row)}) {
    const Result read = rows_in(text).at(0);
    EXPECT_EQ(
        std::tie(read.variant, read.backend, read.algorithm, read.dtype, read.bytes, read.mean_us,
                 read.wrong),
        std::tie(row.variant, row.backend, row.algorithm, row.dtype, row.bytes, row.mean_us, row.wrong));
  }
}

}  // namespace
}  // namespace fabmark::test
