#include <fmt/core.h>

#include <filesystem>
#include <random>

#include "results/fixtures.hpp"
#include "results/schema/formats.hpp"

namespace fabmark::test {
namespace {

using namespace results;

Result awkward_row(std::mt19937& random) {
  const std::vector<std::string> pieces{"=", "'", "\"", ",", ";", "a\nb", "a b", "é", "-1", "@", "<"};
  Result row{.benchmark = "pingpong", .bytes = random()};
  row.p50_us = static_cast<double>(random() % 100'000) / 1000;
  row.run_id = "r1";
  row.metric = "p50_us";
  row.domain = "mlx5_0 mlx5_1";
  row.started_at = "2026-01-02T03:04:05Z";
  for (int i = 0; i < 4; ++i) row.label += pieces[random() % pieces.size()] + "x";
  return row;
}

TEST(ResultFiles, CsvAndJsonReadBackWhatWasWritten) {
  std::mt19937 random(1);
  for (int i = 0; i < 200; ++i) {
    const Result row = awkward_row(random);
    EXPECT_EQ(csv_row(rows_in(csv_header() + csv_row(row)).at(0)), csv_row(row));
    EXPECT_EQ(csv_row(rows_in(fmt::format(R"({{"schema": 1, "results": [{}]}})", json_row(row))).at(0)),
              csv_row(row));
  }
}

TEST(ResultFiles, SchemaOneStaysReadable) {
  for (const char* name : {"schema1.csv", "schema1.json"}) {
    const auto rows = rows_in(sample(name));
    ASSERT_EQ(rows.size(), 2) << name;
    EXPECT_EQ(rows[1].run_id, "r0123456789abcdef");
    EXPECT_EQ(rows[1].benchmark, "pingpong");
    EXPECT_EQ(rows[1].bytes, 4096);
    EXPECT_EQ(rows[1].p50_us, 2.375);
    EXPECT_EQ(rows[1].label, "=nightly");
  }
}

TEST(ResultFiles, EveryCellThatASchemaStoredIsRead) {
  for (const std::string name : {"pingpong-schema1", "pingpong-schema2"}) {
    const std::vector<Row> stored = parse_csv(sample(name + ".csv"));
    for (const char* format : {".csv", ".json"}) {
      const auto rows = rows_in(sample(name + format));
      ASSERT_EQ(rows.size(), 2) << name << format;
      EXPECT_EQ(rows[1].domain, name.ends_with('2') ? "lo" : "");
      EXPECT_THAT(parse_csv(csv_header() + csv_row(rows[1])).at(0), ::testing::IsSupersetOf(stored.at(1)));
    }
  }
}

TEST(ResultFiles, AnEmptyLastCellIsNoCutWhereRowsAboveHaveOne) {
  EXPECT_EQ(rows_in("p50_us,domain\n1,lo\n2,\n3,lo\n4,").size(), 4);
  EXPECT_FAILS(UsageError, rows_in("p50_us,domain\n1,mlx5_0\n2,mlx"), "cut off");
}

TEST(ResultFiles, SpreadsheetFormsGiveTheSameRows) {
  using namespace std::string_literals;
  std::string utf16 = "\xFF\xFE";
  for (const char c : "bytes\tp50_us\r\n64\t1.25\r\n1048576\t1234.5\r\n"s) utf16 += {c, '\0'};
  for (
      const std::string& text : {
          "bytes,p50_us\n64,1.25\n1048576,1234.50"s,
          "\xEF\xBB\xBF"
          "bytes,p50_us\r\n64,1.25\r\n1048576,1234.5\r\n"s,
          "bytes,p50_us\r64,1.25\r1048576,1234.5\r"s,
          "sep=;\nbytes;p50_us\n64;1,250\n1.048.576;1.234,5\n"s,
          "Nightly run,,\n,,\n P50 us , Owner ,BYTES\n1.25,\"Ann, B\",64\n\n,,\n\"1,234.5\",,1M\nTotal,,9\nChecked by Ann,,\n"s,
          "bytes,p50_us,\n64.0,\"1,25\",\n1 048 576,1.2345E+03,\n"s,
          "bytes,p50_us\n64,1.25\n# second launch\np50_us,bytes\n1234.5,1048576\n"s,
          utf16,
          R"([{"bytes": 64, "p50_us": 1.25, "more": {"bytes": []}}, {"bytes": "1048576", "p50_us": 1234.5}])"s,
          "[host:1] a warning\n{\"results\": [{\"bytes\": 64, \"p50_us\": 1.25}]}\n"
          "{\"results\": [{\"bytes\": 1048576, \"p50_us\": 1234.5}], \"slow_links\": [[\"a\", \"b\"]]}\n"s,
      }) {
    SCOPED_TRACE(text);
    const auto rows = rows_in(text);
    ASSERT_EQ(rows.size(), 2);
    EXPECT_EQ(rows[0].bytes, 64);
    EXPECT_EQ(rows[0].p50_us, 1.25);
    EXPECT_EQ(rows[1].bytes, MiB);
    EXPECT_EQ(rows[1].p50_us, 1234.5);
  }
}

TEST(ResultFiles, TheRestOfTheFileSettlesAnAmbiguousMark) {
  EXPECT_EQ(rows_in("bytes;p50_us\n8;1.250\n16;2,5\n")[0].p50_us, 1250);
  EXPECT_EQ(rows_in("bytes;p50_us\n8;1.250\n16;2.5\n")[0].p50_us, 1.25);
  EXPECT_EQ(rows_in("bytes,p50_us\n\"4,096\",3\n")[0].bytes, 4096);
  EXPECT_FAILS(UsageError, rows_in("bytes,p50_us\n8,\"1,250\"\n"), "file:2: p50_us: the comma in '1,250'");
}

TEST(ResultFiles, BadFilesAreNamedWithLineAndCause) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "file: is empty"},
      {std::string("PK\3\4\0\0", 6), "not a text file"},
      {"bytes,p50_us\n", "holds no results"},
      {"bytes,p50_us,wrong\n8,1,0\n16,1", "file:3: the row is cut off"},
      {"bytes,p50_us\n8,1.25\n16,1.2", "file:3: the file is cut off"},
      {"bytes,p50_us,label\n8,1,\"two\nlines\"\n16,1,\"a", "file:4: a quote is never closed"},
      {"bytes,p50_us\n8,1,5\n", "file:2: the row has 3 cells"},
      {"bytes,p50_us\n8,NaN\n", "file:2: p50_us is NaN"},
      {"bytes,p50_us\n8,inf\n", "infinite"},
      {"bytes,p50_us\n8,-1\n", "negative"},
      {"bytes,p50_us\n8,#DIV/0!\n", "'#DIV/0!' is not a number"},
      {"bytes,p50_us\n1.05E+06,1\n", "has been rounded"},
      {"bytes,p50_us,P50_us\n8,1,2\n", "'p50_us' twice"},
      {"schema,p50_us\n99,1\n", "file:2: schema 99 is newer"},
      {"{\"schema\": 99, \"results\": []}", "file:1: schema 99 is newer"},
      {"{\"results\": [\n{\"p50_us\": 1},\n{\"p50_us\": NaN}]}", "file:3: a figure is NaN"},
      {"{\"results\": [\n{\"p50_us\": 1},\n{\"p50_us\": 1", "file:3: the JSON is cut off"},
      {"{\"results\": [{\"p50_us\": [1]}]}", "not a single value"},
  };
  for (const auto& one : cases) EXPECT_FAILS(UsageError, rows_in(one.first), one.second);
}

TEST(ResultFiles, NoCutInsideARowGoesUnnoticed) {
  const std::string csv = sample("schema1.csv");
  for (std::size_t length = 0; length < csv.size(); ++length) {
    const bool at_row_end =
        csv[length] == '\r' || csv[length] == '\n' || (length > 0 && csv[length - 1] == '\n');
    if (at_row_end) continue;
    EXPECT_THROW(rows_in(csv.substr(0, length)), UsageError) << length;
  }
  const std::string json = sample("schema1.json");
  for (std::size_t length = 0; length <= json.rfind('}'); ++length) {
    EXPECT_THROW(rows_in(json.substr(0, length)), UsageError) << length;
  }
}

TEST(ResultFiles, FoldersAreSearchedAndHugeFilesRefusedUnread) {
  const TempDir folder;
  EXPECT_FAILS(UsageError, result_files(folder.path()), "holds no result files");
  std::filesystem::create_directories(folder / "job/.git");
  for (const char* name : {"b.csv", "job/a.txt", "job/.git/HEAD", ".hidden", "report.html"})
    write_file(folder / name, "");
  EXPECT_THAT(result_files(folder.path()), ::testing::ElementsAre(folder / "b.csv", folder / "job/a.txt"));

  std::filesystem::resize_file(folder / "b.csv", max_result_bytes + 1);
  EXPECT_FAILS(UsageError, result_files(folder.path()), "limit of 1 GiB");
  EXPECT_FAILS(UsageError, read_result_file(folder / "b.csv", {}), "limit of 1 GiB");
}

}  // namespace
}  // namespace fabmark::test
