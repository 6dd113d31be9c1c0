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
  for (const char* point : {"at 2: 50.00", "at 2: 90000", "at 2: 0.160"}) EXPECT_THAT(page, HasSubstr(point));
}

TEST(Report, DrawsNoSpeedUpFromTimingsThatAreNotMeaningful) {
  const auto report = [](const std::string& note) {
    return unfolded_report("backend,bytes,p50_us,note\nmpi,8,323," + note + "\nmpi,64,323," + note +
                           "\nhybrid,8,1,\nhybrid,64,1,\n");
  };
  EXPECT_THAT(report(""), HasSubstr("Speed-up"));
  EXPECT_THAT(report("more ranks than cores: timings are not meaningful"), Not(HasSubstr("Speed-up")));
}

}  // namespace
}  // namespace fabmark::test
