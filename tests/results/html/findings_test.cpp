#include "results/html/findings.hpp"

#include <array>

#include "results/fixtures.hpp"
#include "results/html/page.hpp"

namespace fabmark::test {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

std::array<ResultSet, 1> one_run(std::string_view text) {
  std::array runs{ResultSet("run")};
  for (const Result& row : rows_in(text)) runs[0].add(row);
  return runs;
}

std::string page_of(std::string_view text) { return report_page(one_run(text), "title", {}); }

TEST(Findings, SayWhoWinsWhereTheCliffsAreAndTheShareOfTheLimit) {
  const char* rows =
      "benchmark,backend,bytes,p50_us,limit_us\n"
      "sum,hybrid,1024,1,\nsum,hybrid,2048,2,\nsum,hybrid,4096,16,4\nsum,mpi,1024,2,\nsum,mpi,2048,6,\nsum,"
      "mpi,4096,8,4\n";
  EXPECT_THAT(
      report_findings(one_run(rows)),
      ElementsAre("sum: hybrid is fastest from 1 KiB to 2 KiB, at 2.0 to 3.0 times the speed of the next; "
                  "mpi is fastest at 4 KiB, at 2.0 times the speed of the next; "
                  "hybrid has a cliff: 4 KiB takes 8.0 times as long as 2 KiB; "
                  "mpi reaches up to 50% of the links' limit, at 4 KiB."));
  EXPECT_THAT(page_of(rows),
              AllOf(HasSubstr("</h1>\n<section><h2>Findings"), HasSubstr("Share of the limit")));
}

TEST(Findings, NoWrongOrOversubscribedRowWins) {
  EXPECT_THAT(
      report_findings(one_run(
          "backend,bytes,p50_us,wrong,caveats,schema\na,8,1,3,,3\nb,8,2,0,oversubscribed,3\nc,8,9,0,,3\n")),
      ElementsAre("Results: some results were wrong."));
}

TEST(Charts, ABackEndKeepsItsColourWhateverIsBesideIt) {
  for (const std::string others : {"", "fabric,8,1\nfabric,64,1\nhybrid,8,1\nhybrid,64,1\n"})
    EXPECT_THAT(page_of("backend,bytes,p50_us\nmpi,8,2\nmpi,64,2\n" + others),
                ContainsRegex("<g class=\"c1 d0 l[02]\">[^\n]*at 8 B: 2 µs"));
}

TEST(Charts, BandwidthFollowsTheMedianBesideAChartOfMedians) {
  EXPECT_THAT(page_of("bytes,p50_us,mean_us,mb_per_s\n100,1,4,25\n200,2,2,100\n"),
              AllOf(HasSubstr("100 B: 100 MB/s"), Not(HasSubstr(": 25 MB/s"))));
}

TEST(Charts, HaveNoLineThroughTwoPointsAndNoPercentilesOfThreeSamples) {
  const std::string rows = "bytes,iterations,p50_us,max_us\n8,3,1,2\n64,3,2,3\n";
  EXPECT_THAT(page_of(rows), AllOf(Not(HasSubstr("<polygon")), Not(HasSubstr("by percentile"))));
  EXPECT_THAT(page_of(rows + "512,100,3,4\n"), AllOf(HasSubstr("<polygon"), HasSubstr("by percentile")));
}

TEST(Charts, DrawAProfileAndOverlap) {
  EXPECT_THAT(page_of("ranks = 2\n[profile]\nrun_us = 1000\n[[op]]\ncollective = 'barrier'\nrepeat = "
                      "10\ntransfer_us = 5\nwaiting_us = 20\n"),
              AllOf(HasSubstr("5.0% of its time in the transfers of collectives, and 20.0% waiting"),
                    HasSubstr("750 µs, 75.0%")));
  EXPECT_THAT(page_of("bytes,p50_us,compute_us,hidden_share\n8,10,8,0.5\n"), HasSubstr("10 µs, 20% exposed"));
}

}  // namespace
}  // namespace fabmark::test
