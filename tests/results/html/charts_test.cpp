#include <cmath>
#include <random>
#include <set>

#include "results/fixtures.hpp"
#include "results/html/dates.hpp"
#include "results/html/page.hpp"
#include "results/html/timeline.hpp"

namespace fabmark::test {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

ResultSet run_from(const std::string& name, const std::string& csv) {
  ResultSet run(name);
  for (const Result& row : rows_in(csv)) run.add(row);
  return run;
}

/// The first section of the report of some files, which are called 0, 1 and so on.
std::string first_section(const std::string& header, const std::vector<std::string>& files) {
  std::vector<ResultSet> runs;
  runs.reserve(files.size());
  for (const std::string& rows : files) runs.push_back(run_from(std::to_string(runs.size()), header + rows));
  const std::string page = report_page(runs, "title", {});
  const std::size_t start = page.rfind("<section>", page.find("against ranks"));
  return page.substr(start, page.find("</section>", start) - start);
}

std::size_t occurrences(std::string_view text, std::string_view part) {
  return (text.size() - replaced(text, {{part, ""}}).size()) / part.size();
}

std::string labels_of(Unit unit, const std::vector<double>& values) {
  return joined(Axis(Scale::log, unit, values).ticks(), ", ", &Axis::Tick::label);
}

TEST(Axis, EveryRangeHasAtLeastTwoLabelsAndNoneTwice) {
  std::mt19937 random(1);
  std::uniform_real_distribution<> exponent(-3, 1);
  for (const Unit unit : {Unit::microseconds, Unit::mb_per_s, Unit::factor, Unit::number, Unit::bytes}) {
    for (int i = 0; i < 500; ++i) {
      const double low = std::ceil(std::pow(100, 3 + exponent(random)));
      const std::vector values{low, std::ceil(low * std::pow(10, std::pow(10, exponent(random))))};
      const std::string text = labels_of(unit, values);
      const Words labels = split(text, ',');
      ASSERT_GE(labels.size(), 2) << values[0] << " to " << values[1];
      ASSERT_EQ(std::set(labels.begin(), labels.end()).size(), labels.size()) << text;
    }
  }
}

TEST(Axis, SizesAreExactAndLargeNumbersAreSpelledOut) {
  EXPECT_EQ(labels_of(Unit::bytes, {1100, 1200, 1300, 1400, 1500}), "1100 B, 1200 B, 1300 B, 1400 B, 1500 B");
  EXPECT_EQ(labels_of(Unit::bytes, {0, 1536, 3 << 20}), "0, 1536 B, 3 MiB");
  EXPECT_EQ(labels_of(Unit::ranks, {3, 6, 96}), "3, 6, 96");
  EXPECT_EQ(labels_of(Unit::number, {1e6, 4e6}), "1 million, 1.5 million, 2 million, 3 million, 4 million");
}

TEST(Axis, DatesGoByHoursDaysMonthsOrYears) {
  constexpr double new_year = 1767225600;  // 2026
  const auto labels = [](double first_day, double last_day) {
    return joined(date_ticks(new_year + first_day * 86400, new_year + last_day * 86400), ", ",
                  &DateTick::label);
  };
  EXPECT_EQ(labels(-0.4, 0.4), "18:00, 1 Jan, 06:00");
  EXPECT_EQ(labels(0, 30), "5 Jan, 12 Jan, 19 Jan, 26 Jan");
  EXPECT_EQ(labels(-50, 100), "Dec, 2026, Feb, Mar, Apr");
  EXPECT_EQ(labels(-10, 1500), "2026, 2027, 2028, 2029, 2030");
  EXPECT_LE(date_ticks(-1e18, 1e18).size(), 7);
}

TEST(Ranks, ALineJoinsFilesWhoseAlgorithmAndProviderDiffer) {
  const std::string section =
      first_section("backend,provider,algorithm,ranks,bytes,p50_us\n",
                    {"hybrid,tcp,ring,16,8,9\nmpi,,native,16,8,12\nmpi,,native,16,64,1\n",
                     "hybrid,,mesh,2,8,1\nmpi,,native,2,8,2\n"});
  EXPECT_THAT(section,
              AllOf(HasSubstr("Time at 8 B"), Not(HasSubstr("64 B")), HasSubstr("provider, algorithm.")));
  EXPECT_LT(section.find("hybrid at 2 ranks: 1 µs"), section.find("hybrid at 16 ranks: 9 µs"));
  EXPECT_THAT(section, HasSubstr("hybrid at 16 ranks: 9 µs"));
  EXPECT_EQ(occurrences(section, "<g class=\"c"), 2);
}

TEST(Ranks, WhatDiffersAtOnePointGetsLinesOfItsOwn) {
  const std::string header = "label,algorithm,ranks,bytes,p50_us\n";
  const auto has_lines = [](const std::string& first, const std::string& second) {
    return AllOf(HasSubstr(">" + first + " at 2 ranks: 1 µs"), HasSubstr(">" + first + " at 4 ranks: 3 µs"),
                 HasSubstr(">" + second + " at 2 ranks: 2 µs"),
                 HasSubstr(">" + second + " at 4 ranks: 4 µs"));
  };
  EXPECT_THAT(
      first_section(header, {"two,ring,2,8,1\ntwo,mesh,2,8,2\n", "four,ring,4,8,3\nfour,mesh,4,8,4\n"}),
      has_lines("ring", "mesh"));
  EXPECT_THAT(first_section(header, {"old,,2,8,1\n", "new,,2,8,2\n", "old,,4,8,3\n", "new,,4,8,4\n"}),
              has_lines("old", "new"));
  EXPECT_THAT(first_section(header, {",mesh,2,8,1\n,ring,4,8,3\n", ",ring,2,8,2\n,ring,4,8,4\n"}),
              has_lines("0", "1"));
}

TEST(Ranks, ASizeThatWasRoundedDownStaysOnItsLine) {
  const std::string header = "ranks,bytes,p50_us\n";
  EXPECT_THAT(first_section(header, {"2,1024,1\n", "3,1020,2\n"}),
              AllOf(HasSubstr("Time at 1 KiB"), HasSubstr("at 3 ranks: 2 µs")));
  EXPECT_THAT(first_section(header, {"2,1024,1\n", "4,1000,2\n"}), Not(HasSubstr("against ranks")));
}

/// The page of a run with one limit, which holds for the rows of `backend` from 64 bytes on.
std::string page_with_limit(const std::string& csv, DrawnLimit limit, std::string_view backend = "") {
  const ResultSet run = run_from("run", csv);
  for (const auto& [key, measurement] : run.measurements()) {
    if (key.bytes >= 64U && key[KeyColumn::backend] == backend)
      limit.rows.push_back({key, *measurement.median(limit.column)});
  }
  return html_page("title", "<section>verdicts</section>" + run_charts(run, {&limit, 1}));
}

TEST(DrawnLimits, AreOnTheChartOfTheirOwnColumnAndTheWorstRowComesFirst) {
  const std::string csv =
      "backend,bytes,p50_us,p99_us\na,8,1,2\na,64,2,5\na,512,3,9\nb,8,1,2\nb,64,2,30\nb,512,3,40\n";
  const std::string page = page_with_limit(csv, {"<tail>", "p99_us", false, 5}, "a");
  EXPECT_THAT(page, HasSubstr("<b>&lt;tail&gt;</b> p99_us at most 5 µs, missed by 1 of 2 figures"));
  EXPECT_THAT(page, ::testing::ContainsRegex(R"("bar missed" title="a 512 B".*"bar" title="a 64 B")"));
  EXPECT_GT(page.find(R"(<path class="limit")"), page.find("<b>p99_us</b>"));
  EXPECT_THAT(page, HasSubstr("p99_us at most 5 µs, for a</li>"));

  const std::string median = page_with_limit(csv, {"median", "p50_us", false, 5}, "a");
  EXPECT_THAT(median, AllOf(HasSubstr(R"(<path class="limit")"), Not(HasSubstr("<b>p50_us</b>"))));
}

TEST(DrawnLimits, OutlineTheLinksThatMissThem) {
  const std::string page = page_with_limit(
      "benchmark,variant,bytes,mb_per_s\nlinks,bandwidth a -> b,64,12000\nlinks,bandwidth b -> a,64,11000\n",
      {"links", "mb_per_s", true, 11500});
  EXPECT_THAT(page, HasSubstr(R"(class="missed"><title>b to a: 11.00 GB/s)"));
  EXPECT_EQ(occurrences(page, R"(class="missed")"), 1);
}

Timeline nightly_timeline(int nights) {
  using namespace std::chrono;
  const auto night = [](int number) { return Timeline::Time(sys_days(2026y / 1 / 1) + days(number) + 2h); };
  Timeline timeline{"<row>", "p50_us"};
  for (int i = 0; i < nights; ++i) timeline.launches.push_back({night(i), i < 10 ? 4.0 : 5.0, "<run>"});
  timeline.fits = {{night(0), night(9), 4, 4}, {night(10), night(nights - 1), 5, 5}};
  timeline.changes = {{night(10), Timeline::Change::Kind::worse, "<25% slower>"}};
  return timeline;
}

TEST(TimelineChart, HasEachLaunchAndListsItsChanges) {
  const std::string html = timeline_chart(nightly_timeline(20));
  for (const char* part :
       {"<b>&lt;row&gt;</b>", "2026-01-01 to 2026-01-20, UTC", "2026-01-10 02:00: 4 µs, &lt;run&gt;",
        R"(<li class="slower">2026-01-11 02:00: &lt;25% slower&gt;)"})
    EXPECT_THAT(html, HasSubstr(part));
  EXPECT_EQ(occurrences(html, "<circle"), 20);
  EXPECT_EQ(occurrences(html, R"(class="fit")"), 2);
}

TEST(TimelineChart, StaysSmallWithManyLaunches) {
  EXPECT_LT(timeline_chart(nightly_timeline(10'000)).size(), 10'000);
}

}  // namespace
}  // namespace fabmark::test
