#include "bench/harness/table_printer.hpp"

#include <gmock/gmock.h>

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

std::string printed(std::size_t width, const std::vector<results::Result>& rows) {
  TablePrinter printer(width);
  printer.set_columns(collective_columns);
  return joined(rows, "", [&](const results::Result& row) { return printer.row(row); });
}

TEST(TablePrinter, NoLineIsWiderThanTheTerminalAndTheMainColumnsStay) {
  results::Result row = stalled_row();
  row.note = row.run_note = joined(Words(30, "word"), " ");
  for (std::size_t width = 50; width < 200; ++width) {
    const std::string text = printed(width, {row});
    for (const std::string_view line : split(text, '\n')) EXPECT_LE(line.size(), width) << line;
    EXPECT_THAT(text, ::testing::ContainsRegex("bytes .*MB/sec .*p50 .*backend .*speedup .*wrong( +cpu)?\n"));
    EXPECT_THAT(words_of(text), ::testing::Contains("word").Times(60));
  }
  EXPECT_THAT(printed(0, {row}), HasSubstr(table_header(collective_columns)));
}

TEST(TablePrinter, TheRateAgreesWithTheSpeedupOrTheRowSaysWhyNot) {
  EXPECT_THAT(printed(80, {stalled_row()}), ::testing::ContainsRegex("p50MB/sec.* 400.00 .* 2.00x +0\n"));
  EXPECT_THAT(printed(0, {stalled_row()}),
              ::testing::ContainsRegex(" 100.00 .* 2.00x .*# 0.50x by the means\n"));
}

TEST(TablePrinter, PeopleGetMoreColumnsAndScriptsOnlyOnRequestAndAtTheEnd) {
  const auto text = [](std::size_t width, bool wide, results::RateUnit unit = {}) {
    TablePrinter printer(width, wide, unit);
    printer.set_columns(results::standard_table({Cell::wrong}));
    return printer.row(stalled_row());
  };
  EXPECT_THAT(text(0, false), ::testing::ContainsRegex("p99 +max +wrong\n"));
  EXPECT_THAT(text(0, true), ::testing::ContainsRegex("p99 +max +wrong +p99.9 +cpu\n"));
  EXPECT_THAT(text(80, false), ::testing::ContainsRegex("p99 +p99.9 +wrong +cpu\n"));
  EXPECT_EQ(text(80, true), text(0, true));
  EXPECT_THAT(text(0, false, results::gigabits), ::testing::ContainsRegex(" Gbit/sec .* 0.800 "));
}

TEST(TablePrinter, ACaveatIsPrintedOnceAndANoteOnEachRow) {
  results::Result row;
  row.note = "own";
  row.run_note = "first; second";
  const std::string text = printed(0, {row, row, row});
  EXPECT_THAT(text, ::testing::StartsWith("# first\n# second\nbytes"));
  EXPECT_THAT(words_of(text), ::testing::Contains("second").Times(1));
  EXPECT_THAT(words_of(text), ::testing::Contains("own").Times(3));
}

}  // namespace
}  // namespace fabmark::bench
