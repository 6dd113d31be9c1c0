#include <algorithm>
#include <array>
#include <random>

#include "results/fixtures.hpp"
#include "results/html/page.hpp"
#include "results/import/samples_reader.hpp"

namespace fabmark::test {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

class Samples : public ::testing::Test {
 protected:
  std::string read_back(const std::string& text) {
    write_file(path, text);
    std::string all;
    read_samples_file(path, [&](const SampleRecord& sample) {
      all += fmt::format("{} {} {} {};", sample.run_id, sample.row, sample.time_us, sample.value_us);
    });
    return all;
  }

  std::string report(const std::string& results, const std::string& samples) {
    write_file(folder / "results.csv", results);
    write_file(path, header + samples);
    const std::array runs{ResultSet::load(folder.path())};
    return report_page(runs, "title", {}, read_traces(input_files(folder.path()).samples, runs));
  }

  const std::string header = "run_id,row,time_us,value_us\n";
  TempDir folder;
  std::string path = folder / "samples.csv";
};

TEST_F(Samples, AFileOfVersion01OpensWhole) {
  const std::string all =
      read_back(read_file(FABMARK_SOURCE_DIR "/tests/results/html/version-0.1/samples.csv"));
  EXPECT_EQ(std::ranges::count(all, ';'), 10);
  EXPECT_THAT(all, ::testing::EndsWith("r75f95ba11fc6e636 1 437700.905 1.9935;"));
}

TEST_F(Samples, SpreadsheetFormsAreReadAlikeAcrossBlocks) {
  const std::string expected = joined(Words(4000, "r1 2 1234.5 1.25;"), "");
  const auto file = [](std::string_view top, std::string_view line) {
    return std::string(top) + joined(Words(4000, line), "");
  };
  std::string utf16 = "\xFF\xFE";
  for (const char c : file("run_id\trow\ttime_us\tvalue_us\r\n", "r1\t2\t1234.5\t1.25\r\n"))
    utf16 += {c, '\0'};
  for (const std::string& text :
       {file(header, "r1,2,1234.5,1.25\n"), utf16,
        file("\xEF\xBB\xBFNight run\nValue us;Row;time_us;run_id\n\n", "1,250;2;1.234,5;r1\n"),
        file("run_id,row,time_us,value_us\r", "r1,2,\"1,234.5\",1.25\r") + "Total,,,5"}) {
    EXPECT_TRUE(read_back(text) == expected) << text.substr(0, 80);
    EXPECT_TRUE(is_samples_file(path));
  }
}

TEST_F(Samples, ARowOfTotalsIsNoSample) {
  EXPECT_EQ(read_back(header + "r1,0,1,2\nTotal,0,1,2\n"), "r1 0 1 2;");
}

TEST_F(Samples, ACopyOfTheFileAddsNothing) {
  const std::string results = "run_id,bytes,p50_us\nr1,8,2\n";
  const std::string page = report(results, "r1,0,1,2\nr1,0,2,3\n");
  write_file(folder / "copy.csv", read_file(path));
  EXPECT_TRUE(report(results, "r1,0,1,2\nr1,0,2,3\n") == page);
}

TEST_F(Samples, BadLinesAreNamed) {
  const std::string good = header + joined(Words(9000, "r1,0,1,1\n"), "");
  EXPECT_FAILS(UsageError, read_back(good + "r1,0,1"), "samples.csv:9002: the row is cut off");
  EXPECT_FAILS(UsageError, read_back(header + "r1,0,1,nan\n"), ":2: value_us: 'nan' is not a time");
  EXPECT_FAILS(UsageError, read_back(header + "r1,0,1,-2\n"), "negative");
  EXPECT_FAILS(UsageError, read_back(header + "r1,-1,1,2\n"), "not the number of a row");
  EXPECT_FAILS(UsageError, read_back(header + std::string(200'000, 'x')), "a line of more than 64 KiB");
}

TEST_F(Samples, TheGateSaysWhatTheyAreAndPassesOverThemInAFolder) {
  write_file(path, header + "r1,0,1,1\n");
  EXPECT_FAILS(UsageError, ResultSet::load(path), "samples of --samples, not results");
  EXPECT_FAILS(UsageError, rows_in(read_file(path)), "samples of --samples, not results");
  write_file(folder / "results.csv", "bytes,p50_us\n8,1\n");
  EXPECT_EQ(ResultSet::load(folder.path()).measurements().size(), 1);
}

TEST_F(Samples, IntervalsAreJoinedAndAStallHasItsTimeOfDay) {
  const std::string start = ",2026-01-02T03:04:59.750000Z\n";
  const std::string page = report("run_id,bytes,step,p50_us,max_us,started_at\nr1,8,1,1,2" + start +
                                      "r1,8,2,1,9000" + start + "r1,8,,1,9000" + start,
                                  "r1,0,10,1\nr1,0,20,2\nr1,1,500000,9000\nr1,1,600000,1\n");
  for (const char* part : {"4 samples; median", "9 ms at 500 ms, 2026-01-02T03:05:00.250000Z"})
    EXPECT_THAT(page, HasSubstr(part));
  EXPECT_THAT(page, Not(HasSubstr("Some samples")));
  EXPECT_THAT(page, Not(HasSubstr("from all samples"))) << "four are too few for percentiles";
}

TEST_F(Samples, ThoseWithoutAFittingRowAreDrawnUnderItsNumber) {
  const std::string page = report("run_id,bytes,p50_us,max_us\nr1,8,1,2\n", "r1,0,10,50\n<r2>,3,10,1\n");
  for (const char* part : {"row 0 of r1", "row 3 of &lt;r2&gt;", "outside their row", "have no result row"})
    EXPECT_THAT(page, HasSubstr(part));
  EXPECT_THAT(page, Not(HasSubstr("from all samples")));
}

TEST(Trace, EverySampleHasADotAndThePictureStaysSmall) {
  std::mt19937 random(2);
  std::lognormal_distribution<> usual(0, 0.2);
  Trace trace;
  std::vector<Trace::Timed> stalls;
  for (int i = 0; i < 200'000; ++i) {
    const Trace::Timed sample{1e6 + i * 10.0, usual(random) * (i % 1999 == 0 ? 10 + i % 997 : 1)};
    trace.add(sample);
    if (i % 1999 == 0) stalls.push_back(sample);
  }
  const std::vector<Chart::Dots> dots = trace.dots();
  for (const Trace::Timed& stall : stalls) {
    EXPECT_TRUE(std::ranges::any_of(dots, [&](const Chart::Dots& dot) {
      return std::abs(dot.x - stall.time_us) < 2e4 && dot.low < stall.value_us * 1.02 &&
             dot.high > stall.value_us / 1.02;
    })) << stall.time_us;
  }
  EXPECT_DOUBLE_EQ(trace.slowest().front().value_us, *trace.histogram().max_us());
  EXPECT_LT(chart_html({.x_scale = Scale::linear, .dots = dots}).size(), 20'000);
}

}  // namespace
}  // namespace fabmark::test
