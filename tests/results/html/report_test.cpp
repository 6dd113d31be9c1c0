#include <array>

#include "results/fixtures.hpp"
#include "results/html/page.hpp"

namespace fabmark::test {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

/// What the page shows before the reader unfolds anything.
std::string unfolded_report(std::string_view csv) {
  std::array runs{ResultSet("run")};
  for (const Result& row : rows_in(csv)) runs[0].add(row);
  const std::string page = report_page(runs, "title", {});
  return page.substr(0, page.find("<details>"));
}

TEST(Report, ShowsTheCaveatsOfEveryLaunch) {
  const std::string page =
      unfolded_report("bytes,p50_us,note\n8,1,staged\n64,2,staged; <few> samples\n64,2,staged\n");
  EXPECT_THAT(page, HasSubstr("<li>staged (all rows)</li><li>&lt;few&gt; samples (64 B)</li>"));
}

TEST(Report, AStallInOneLaunchShowsOverTime) {
  const std::string page = unfolded_report(
      "run_id,step,p50_us,p99_us,mean_us,max_us,mb_per_s\n"
      "a,1,1,2,1,3,8\na,2,1,2,1,3,8\nb,1,1,2,1,3,8\nb,2,1,2,50,90000,0.16\nc,1,1,2,1,3,8\nc,2,1,2,1,3,8\n");
  for (const char* point : {"at 2: 50 µs", "at 2: 90 ms", "at 2: 160 kB/s"})
    EXPECT_THAT(page, HasSubstr(point));
}

TEST(Report, DrawsNoSpeedUpFromTimingsThatAreNotMeaningful) {
  const auto report = [](const std::string& note) {
    return unfolded_report("backend,bytes,p50_us,note\nmpi,8,323," + note + "\nmpi,64,323," + note +
                           "\nhybrid,8,1,\nhybrid,64,1,\n");
  };
  EXPECT_THAT(report(""), HasSubstr("Speed-up"));
  EXPECT_THAT(report("more ranks than cores: timings are not meaningful"), Not(HasSubstr("Speed-up")));
}

TEST(Report, NamesTheFastestOfMpisAlgorithmsAtEachSize) {
  const std::string native =
      "backend,algorithm,bytes,p50_us,wrong\nhybrid,mesh,8,1,0\nmpi,native,8,6,0\nmpi,native,64,8,0\n";
  EXPECT_THAT(unfolded_report(native), Not(HasSubstr("fastest algorithm")));
  const std::string page =
      unfolded_report(native + "mpi,4:ring,8,4,0\nmpi,4:ring,64,9,0\nmpi,1:linear,8,2,5\n");
  EXPECT_THAT(page, ::testing::ContainsRegex("<td>8 B</td><td>4:ring</td>[^\n]*>1.50x<"));
  EXPECT_THAT(page, ::testing::ContainsRegex("<td>64 B</td><td>native</td>[^\n]*>1.00x<"));
}

TEST(Report, EachDomainHasItsOwnLine) {
  const std::string page = unfolded_report("domain,bytes,p50_us\na,8,1\na,64,1\nb,8,9\nb,64,9\n");
  for (const char* part : {">on a</label>", ">on b</label>", ": 9 µs"}) EXPECT_THAT(page, HasSubstr(part));
  EXPECT_THAT(page, Not(HasSubstr(": 5 µs")));
}

TEST(Report, AxesGiveUnitsInFull) {
  const std::string page = unfolded_report("bytes,p50_us,mb_per_s\n1,0.1,10\n1048576,10000,10000\n");
  for (const char* tick : {">1 B<", ">100 ns<", ">10 ms<", ">10 GB/s<"}) EXPECT_THAT(page, HasSubstr(tick));
  EXPECT_EQ(with_unit(MiB, Unit::bytes), "1 MiB");
}

TEST(Report, DrawsNoPercentilesThatFall) {
  const std::string rows = "bytes,p50_us,p99_us,max_us\n8,1,3,";
  EXPECT_THAT(unfolded_report(rows + "4\n"), HasSubstr("by percentile"));
  EXPECT_THAT(unfolded_report(rows + "2\n"), Not(HasSubstr("by percentile")));
}

TEST(Report, StreamsShareAChartAndSoDoIdleAndLoadedLatency) {
  const std::string streams = unfolded_report("streams,bytes,mb_per_s\n,8,1\n,64,2\n4,8,3\n4,64,4\n");
  EXPECT_THAT(streams, ::testing::ContainsRegex("<ul class=\"legend\">[^\n]*>1 stream<[^\n]*>4 streams<"));
  const std::string probes = unfolded_report(
      "benchmark,variant,bytes,p50_us,p99_us,max_us\n"
      "traffic,ring latency idle,8,2,3,4\ntraffic,ring latency loaded,8,20,300,400\n");
  for (const char* part : {"idle at 99: 3 µs", "loaded at max: 400 µs", ">ring latency loaded</label>"})
    EXPECT_THAT(probes, HasSubstr(part));
}

TEST(Report, EachRailHasItsOwnHeatMapWhateverItsCardsAreCalled) {
  const std::string page = unfolded_report(
      "benchmark,variant,mb_per_s,domain\n"
      "links,bandwidth n1 -> n2,900,a\nlinks,bandwidth n2 -> n3,901,a b\nlinks,bandwidth n3 -> n1,902,b a\n"
      "links,bandwidth n1 -> n2,10,b\nlinks,bandwidth n2 -> n3,11,b a\nlinks,bandwidth n3 -> n1,12,a b\n");
  const std::size_t second = page.find("Links, rail b a<");
  ASSERT_NE(second, std::string::npos);
  for (const char* part : {"Links, rail a b<", "n1 to n2: 900.0", "n2 to n3: 901.0", "n3 to n1: 902.0"})
    EXPECT_THAT(page.substr(0, second), HasSubstr(part));
  for (const char* part : {"n1 to n2: 10.00", "n2 to n3: 11.00", "a good link has 12.00"})
    EXPECT_THAT(page.substr(second), HasSubstr(part));
}

}  // namespace
}  // namespace fabmark::test
