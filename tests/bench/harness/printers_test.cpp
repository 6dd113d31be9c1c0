#include <gmock/gmock.h>

#include "bench/harness/log_printer.hpp"
#include "bench/harness/screen_printer.hpp"
#include "util/units.hpp"

namespace fabmark::bench {
namespace {

using results::Cell;
using ::testing::HasSubstr;

const results::Table collective_columns =
    results::standard_table({Cell::backend, Cell::algorithm, Cell::bus_mb_per_s, Cell::speedup, Cell::skew,
                             Cell::slowest_rank, Cell::network_bytes, Cell::wrong});

/// One iteration stalled: the median is twice as fast as mpi's, and the mean half as fast.
results::Result stalled_row() {
  results::Result row;
  row.backend = "hybrid";
  row.bytes = 2147483649;
  row.mean_us = 4'000'000;
  row.p50_us = 1'000'000;
  row.mb_per_s = 100;
  row.wrong = 0;
  row.speedup = 2;
  row.speedup_of_means = 0.5;
  return row;
}

std::string printed(Printer&& printer, const std::vector<results::Result>& rows,
                    const ScreenLayout& layout = {}, const results::Table& table = collective_columns) {
  printer.begin(table, layout);
  const std::string lines = joined(rows, "", [&](const results::Result& row) { return printer.row(row); });
  return lines + printer.conclusion();
}

TEST(ScreenPrinter, NoLineIsWiderThanTheTerminalAndTheMainColumnsStay) {
  results::Result row = stalled_row();
  row.note = row.run_note = joined(Words(30, "word"), " ");
  for (std::size_t width = 50; width < 200; ++width) {
    for (const ScreenLayout& layout : {ScreenLayout{}, {{"hybrid", "fabric", "mpi"}, 0, true}}) {
      const std::string text = printed(ScreenPrinter({width}), {row}, layout);
      for (const std::string_view line : split(text, '\n')) EXPECT_LE(line.size(), width) << line;
      EXPECT_THAT(text, ::testing::ContainsRegex("size .*(median|hybrid) .*speed-up\n"));
      EXPECT_THAT(words_of(text), ::testing::Contains("word").Times(60));
    }
  }
}

TEST(ScreenPrinter, ASizeHasOneLineWithUnitsAndAllOfItFollowsTheMedian) {
  results::Result hybrid = stalled_row();
  hybrid.bytes = 16 * MiB;
  hybrid.bus_mb_per_s = 1000;
  hybrid.limit_us = 900'000;
  results::Result mpi = hybrid;
  mpi.backend = "mpi";
  mpi.p50_us = 46465.02;
  EXPECT_EQ(printed(ScreenPrinter({80}), {hybrid, mpi}, {{"hybrid", "mpi"}, 0, true}),
            "Median times; then hybrid's bus bandwidth, share of wire speed and speed-up.\n"
            "     size    hybrid       mpi bus bandwidth of limit speed-up\n"
            "   16 MiB    1.00 s   46.5 ms     4.00 GB/s      90%    2.00x\n"
            "hybrid has 2.00x mpi's speed. No wrong data.\n");
  mpi.wrong = 3;
  EXPECT_THAT(printed(ScreenPrinter({80}), {hybrid, mpi}, {{"hybrid", "mpi"}}),
              ::testing::EndsWith("mpi: WRONG DATA in 3 places\nWRONG DATA in 1 row.\n"));
}

TEST(LogPrinter, TheRateAgreesWithTheSpeedupOrTheRowSaysWhyNot) {
  EXPECT_THAT(printed(LogPrinter(), {stalled_row()}),
              ::testing::ContainsRegex(" 100.00 .* 2.00x .*# 0.50x by the means\n"));
}

TEST(LogPrinter, ScriptsGetMoreColumnsOnlyOnRequestAndAtTheEnd) {
  const auto text = [](bool wide, results::RateUnit unit = {}) {
    return printed(LogPrinter(wide, unit), {stalled_row()}, {}, results::standard_table({Cell::wrong}));
  };
  EXPECT_THAT(printed(LogPrinter(), {stalled_row()}, {{"hybrid"}, 0, true}),
              HasSubstr(table_header(collective_columns)));
  EXPECT_THAT(text(false), ::testing::ContainsRegex("p99 +max +wrong\n"));
  EXPECT_THAT(text(true), ::testing::ContainsRegex("p99 +max +wrong +p99.9 +cpu\n"));
  EXPECT_THAT(text(false, results::gigabits), ::testing::ContainsRegex(" Gbit/sec .* 0.800 "));
}

TEST(LogPrinter, ACaveatIsPrintedOnceAndANoteOnEachRow) {
  results::Result row;
  row.note = "own";
  row.run_note = "first; second";
  const std::string text = printed(LogPrinter(), {row, row, row});
  EXPECT_THAT(text, ::testing::StartsWith("# first\n# second\nbytes"));
  EXPECT_THAT(words_of(text), ::testing::Contains("second").Times(1));
  EXPECT_THAT(words_of(text), ::testing::Contains("own").Times(3));
}

}  // namespace
}  // namespace fabmark::bench
