#include "bench/harness/reporter.hpp"

#include <sys/resource.h>
#include <nlohmann/json.hpp>

#include <csignal>
#include <filesystem>

#include "results/schema/formats.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"

namespace fabmark::test {
namespace {

using namespace results;
using namespace bench;

using ::testing::HasSubstr;

Result sample_row() {
  Result row;
  row.benchmark = "pingpong";
  row.bytes = 4096;
  row.iterations = 500;
  row.total_bytes = 4'096'000;
  row.elapsed_us = 11'372;
  row.mean_us = 11.372;
  row.mb_per_s = 360.25;
  row.transfers_per_s = 87'935;
  row.wrong = 0;
  return row;
}

class Reporting : public ::testing::Test {
 protected:
  void launch(const OutputOptions& options, int rows) {
    Reporter reporter(options, watchdog);
    reporter.begin({.run_id = "r1"}, standard_table());
    for (int row = 0; row < rows; ++row) reporter.show_perf(sample_row());
  }

  Watchdog watchdog;
  TempDir folder;
  std::string csv = folder / "rows.csv";
  std::string json = folder / "rows.json";
};

TEST(Formats, TheTableAndYamlKeepFabtestsColumns) {
  EXPECT_THAT(
      table_header(standard_table()),
      ::testing::MatchesRegex("bytes +iters +total +time +MB/sec +usec/xfer +Mxfers/sec +p50 +p99 +max\n"));
  EXPECT_THAT(table_row(standard_table(), sample_row()),
              ::testing::MatchesRegex("4k +500 +3.9m +0.01s +360.25 +11.37 +0.088 +- +- +-\n"));
  EXPECT_EQ(yaml_header({.command = "fabmark-pingpong -m host"}) + yaml_row(sample_row()),
            "---\nfabmark-pingpong -m host :\n"
            "- { xfer_size: 4096, iterations: 500, total: 4096000, time: 0.011372, MB/sec: 360.250000, "
            "usec/xfer: 11.372000, Mxfers/sec: 0.087935 }\n");
}

TEST(Formats, TextStaysTextAndNaNIsEmpty) {
  Result row = sample_row();
  row.label = "=cmd(\"a,b\")\n\xFF";
  row.speedup = std::numeric_limits<double>::quiet_NaN();
  const Row read = parse_csv(csv_header() + csv_row(row)).at(0);
  EXPECT_EQ(read.at("label"), "'" + row.label);
  EXPECT_EQ(read.at("speedup"), "");
  EXPECT_EQ(read.at("schema"), "3");
  const auto object = nlohmann::json::parse(json_row(row));
  EXPECT_EQ(object.at("label"), "=cmd(\"a,b\")\n\uFFFD");
  EXPECT_TRUE(object.at("speedup").is_null());
  EXPECT_EQ(object.size(), read.size());
}

TEST_F(Reporting, ControlCharactersNeverReachTheTerminal) {
  const std::string text = "a\x1B[2J\xC2\x9B";
  for (const bool yaml : {false, true}) {
    ::testing::internal::CaptureStdout();
    ::testing::internal::CaptureStderr();
    {
      OutputOptions options;
      options.yaml = yaml;
      Reporter reporter(options, watchdog);
      reporter.begin({.command = text}, standard_table());
      reporter.remark(text);
      reporter.show_text(text + "\n");
      Result row = sample_row();
      row.note = text;
      reporter.show_perf(row);
    }
    const std::string shown =
        ::testing::internal::GetCapturedStdout() + ::testing::internal::GetCapturedStderr();
    EXPECT_THAT(shown, HasSubstr("a\uFFFD[2J\uFFFD\n"));
    EXPECT_EQ(shown.find_first_of("\x1B\x9B"), std::string::npos) << shown;
  }
}

TEST_F(Reporting, FilesAreCompleteAfterEveryRowAndUntouchedBeforeTheFirst) {
  write_file(csv, "earlier results");
  Reporter reporter({.csv = csv, .json = json, .label = "nightly"}, watchdog);
  reporter.begin({.run_id = "r1"}, standard_table());
  EXPECT_EQ(read_file(csv), "earlier results");
  for (std::size_t rows = 1; rows <= 3; ++rows) {
    reporter.show_perf(sample_row());
    EXPECT_EQ(parse_csv(read_file(csv)).size(), rows);
    EXPECT_EQ(nlohmann::json::parse(read_file(json)).at("results").at(rows - 1).at("label"), "nightly");
  }
  reporter.add_json_members({{"slow_nodes", {"a"}}});
  EXPECT_EQ(nlohmann::json::parse(read_file(json)).at("slow_nodes").at(0), "a");
  EXPECT_EQ(reporter.status(), ExitStatus::success);
}

TEST_F(Reporting, AppendAddsALaunchUnderOneHeaderAndRefusesAnyOther) {
  launch({.csv = csv, .append = true}, 2);
  launch({.csv = csv, .append = true}, 1);
  EXPECT_EQ(parse_csv(read_file(csv)).size(), 3);

  const std::string cut_off = read_file(csv).substr(0, csv_header().size() + 9);
  for (const auto& [text, reason] :
       {std::pair{std::string("a,b\n1,2\n"), "another header"}, {cut_off, "cut off"}}) {
    write_file(csv, text);
    EXPECT_THAT([this] { launch({.csv = csv, .append = true}, 1); },
                ::testing::ThrowsMessage<UsageError>(HasSubstr(reason)));
    EXPECT_EQ(read_file(csv), text);
  }
}

TEST_F(Reporting, BadOutputsAreFoundBeforeMeasuring) {
  EXPECT_FAILS(UsageError, launch({.csv = folder / "none/a.csv"}, 0), "--csv: cannot write");
  EXPECT_FAILS(UsageError, launch({.json = "/dev/full"}, 0), "No space left");
  EXPECT_FAILS(UsageError, launch({.csv = "-", .yaml = true}, 0), "only one of");
  EXPECT_FAILS(UsageError, launch({.csv = csv, .json = folder / "./rows.csv"}, 0), "the same file");
  EXPECT_FAILS(UsageError, launch({.append = true}, 0), "--append needs");
  EXPECT_TRUE(std::filesystem::is_empty(folder.path()));
}

TEST_F(Reporting, AFileThatFillsUpKeepsItsWholeRows) {
  OutputFile file("--json", json);
  rlimit limit{};
  getrlimit(RLIMIT_FSIZE, &limit);
  const rlimit small{12, limit.rlim_max};
  std::signal(SIGXFSZ, SIG_IGN);
  file.write("[1", "]");
  setrlimit(RLIMIT_FSIZE, &small);
  std::string error;
  try {
    file.write(", 22222222222222", "]");
  } catch (const UsageError& thrown) {
    error = thrown.what();
  }
  setrlimit(RLIMIT_FSIZE, &limit);
  EXPECT_THAT(error, HasSubstr("--json: cannot write"));
  EXPECT_EQ(read_file(json), "[1]");
}

}  // namespace
}  // namespace fabmark::test
