#include <fmt/core.h>

#include <filesystem>
#include <map>

#include "results/fixtures.hpp"
#include "results/schema/formats.hpp"
#include "results/schema/table.hpp"

namespace fabmark::test {
namespace {

using NamedTexts = std::map<std::string, std::string>;

/// The files that rows come from, each with the number of its rows.
std::string rows_kept_of(const NamedTexts& files) {
  const TempDir folder;
  for (const auto& [name, text] : files) write_file(folder / name, text);
  std::map<std::string, int> rows;
  read_result_files(result_files(folder.path()),
                    [&](const Result&, const std::filesystem::path& file) { ++rows[file.filename()]; });
  return joined(rows, " ", [](const auto& file) { return fmt::format("{}:{}", file.first, file.second); });
}

/// One launch of two sizes, in each of fabmark's forms.
struct LaunchForms {
  std::string csv = csv_header();
  std::string json;
  std::string table = table_header(standard_table());
  std::string yaml = yaml_header({.command = "fabmark-pingpong -m"});

  LaunchForms(const std::string& run_id, double us) {
    for (const std::uint64_t bytes : {8, 4096}) {
      Result row{.benchmark = "pingpong", .provider = "shm", .bytes = bytes};
      row.run_id = run_id;
      row.iterations = 100;
      row.elapsed_us = 100 * us;
      row.mean_us = us;
      row.p50_us = us * 0.9;
      row.mb_per_s = static_cast<double>(bytes) / us;
      csv += csv_row(row);
      append_item(json, ",", json_row(row));
      table += table_row(standard_table(), row);
      yaml += yaml_row(row);
    }
    json = "[" + json + "]";
  }
};

TEST(Copies, ALaunchCountsOnceInAllItsForms) {
  const LaunchForms one("r1", 1.23456);
  EXPECT_EQ(rows_kept_of({{"a.log", one.table}, {"a.log.bak", one.table}}), "a.log:2");
  EXPECT_EQ(rows_kept_of({{"a.log", one.table}, {"b.csv", one.csv}, {"c.json", one.json}}), "b.csv:2");
  EXPECT_EQ(rows_kept_of({{"a.yaml", one.yaml}, {"b.json", one.json}}), "b.json:2");

  const LaunchForms two("r2", 1.3);
  EXPECT_EQ(rows_kept_of({{"all.log", one.table + two.table}, {"b.csv", one.csv}}), "all.log:2 b.csv:2");
  EXPECT_EQ(rows_kept_of({{"a.csv", one.csv}, {"all.csv", one.csv + two.csv}}), "a.csv:2 all.csv:2");
}

TEST(Copies, LaunchesThatOnlyHaveEqualFiguresAllCount) {
  const LaunchForms one("r1", 2);
  EXPECT_EQ(rows_kept_of({{"a.csv", one.csv}, {"b.csv", LaunchForms("r2", 2).csv}}), "a.csv:2 b.csv:2");
  EXPECT_EQ(rows_kept_of({{"a.csv", one.csv}, {"b.csv", LaunchForms("r1", 3).csv}}), "a.csv:2 b.csv:2");
  EXPECT_EQ(
      rows_kept_of({{"a.csv", one.csv}, {"a.log", "# a\n" + one.table}, {"b.log", "# b\n" + one.table}}),
      "a.csv:2 b.log:2");
  for (const std::string& text : {one.table, one.csv}) {
    EXPECT_EQ(
        rows_kept_of(
            {{"old", text}, {"pair-001.txt", text}, {"pair-001.txt.bak", text}, {"pair-002.txt", text}}),
        "pair-001.txt:2 pair-002.txt:2");
  }
  EXPECT_EQ(rows_kept_of(
                {{"a.csv", "run_id,bytes,mean_us\nr1,8,0.25\n"}, {"osu", "# Size Latency (us)\n8 0.25\n"}}),
            "a.csv:1 osu:1");
}

TEST(Copies, ALongTableInTwoLogsIsOneLaunch) {
  std::string table = "# OSU MPI Latency Test v7.4\n# Size Latency (us)\n";
  for (int size = 1; size <= 22; ++size) table += fmt::format("{} {}.25\n", size, size);
  EXPECT_EQ(rows_kept_of({{"job.out", "Job 7 has started\n" + table}, {"tee.log", table}}), "job.out:22");
}

TEST(Copies, OtherToolsLogsAndJson) {
  EXPECT_EQ(rows_kept_of({{"a.log", sample("nccl.txt")}, {"b.json", sample("nccl.json")}}), "b.json:4");
  EXPECT_EQ(rows_kept_of({{"a.json", sample("perftest-4.5.json")}, {"b.log", sample("perftest.txt")}}),
            "b.log:17");
}

TEST(Copies, AServerRepeatsItsClient) {
  const auto iperf3 = [](std::string_view peer, std::string_view cookie) {
    return fmt::format(
        R"({{"start":{{"{}":{{"host":"a"}},"cookie":"{}","test_start":{{"protocol":"TCP","num_streams":1,"blksize":8}}}},
                           "intervals":[],"end":{{"sum_received":{{"bits_per_second":941e6}}}}}})",
        peer, cookie);
  };
  EXPECT_EQ(
      rows_kept_of({{"a-server", iperf3("accepted_connection", "x") + iperf3("accepted_connection", "y")},
                    {"client", iperf3("connecting_to", "x")}}),
      "a-server:1 client:1");

  const std::string client = sample("perftest.txt").substr(0, sample("perftest.txt").find("0.000334") + 9);
  const std::string server =
      "* Waiting for client to connect... *\n" + replaced(client, {{"local address", "remote address"},
                                                                   {"remote address", "local address"},
                                                                   {"20.89", "20.88"}});
  EXPECT_EQ(rows_kept_of({{"a-server", server}, {"client", client}}), "client:1");
}

TEST(Copies, WrongDataIsNeverDropped) {
  const std::string right =
      replaced(sample("nccl.json"), {{":12.0", ":0"}, {R"("count":1,)", R"("count":0,)"}});
  EXPECT_THAT(rows_kept_of({{"a.log", sample("nccl.txt")}, {"b.json", right}}),
              ::testing::StartsWith("a.log:4"));
}

TEST(Copies, TheReportLeavesOutFilesThatAddNothing) {
  const TempDir folder;
  const LaunchForms one("r1", 2);
  write_file(folder / "a.log", one.table);
  write_file(folder / "a.csv", one.csv);
  write_file(folder / "b.csv", LaunchForms("r2", 3).csv);
  EXPECT_THAT(
      without_copies({folder / "a.log", folder / "a.csv", folder / "b.csv", folder / "a.csv", folder.path()}),
      ::testing::ElementsAre(folder / "a.csv", folder / "b.csv", folder.path()));
}

TEST(Copies, IdenticalFilesOfDifferentDatesAreDifferentLaunches) {
  const TempDir folder;
  for (const char* name : {"1.log", "1.bak", "2.log"}) write_file(folder / name, "bytes,p50_us\n8,1\n");
  int rows = 0;
  read_result_files(
      result_files(folder.path()), [&](const Result&, const std::filesystem::path&) { ++rows; },
      [](const std::filesystem::path& file) { return file.stem().string(); });
  EXPECT_EQ(rows, 2);
}

}  // namespace
}  // namespace fabmark::test
