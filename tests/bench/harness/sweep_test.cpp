#include "bench/harness/sweep.hpp"

#include <gmock/gmock.h>

namespace fabmark::bench {
namespace {

using ::testing::ElementsAre;

/// Logs the phase that the watchdog knows during each batch.
struct LoggingTrial : Trial {
  LoggingTrial(const Watchdog& watched, int microseconds, std::vector<std::string>& lines)
      : watchdog(watched), time(std::chrono::microseconds(microseconds)), log(lines) {}

  std::string qualifier() const override { return "slowly"; }
  Totals run(const Batch& batch, Histogram& samples) override {
    log.push_back(watchdog.phase());
    samples.add({}, time);
    return {.iterations = batch.iterations, .transfers = batch.iterations, .elapsed = time, .wall = time};
  }
  void describe(const Totals& /*totals*/, Result& row) const override { row.note = "measured"; }

  const Watchdog& watchdog;
  Duration time;
  std::vector<std::string>& log;
};

TEST(Sweep, NamesEachPhaseAndReportsMeasuredAndSkippedPointsInOrder) {
  Watchdog watchdog;
  std::vector<std::string> log;
  const TimingOptions timing{.iterations = 1, .warm_up = 1};
  const Sweep sweep{timing, watchdog, [&](const Result& row) { log.push_back(row.note); }};
  sweep.run(
      Words{"sum", "max"}, [](std::string_view name) { return std::string(name); },
      [&](std::string_view name, Point& point) {
        log.push_back(watchdog.phase());
        if (name == "max") return point.skip({}, "not supported");
        point.add<LoggingTrial>(watchdog, 5, log);
        point.comparisons.emplace_back([](std::vector<Result>& rows) { rows[0].note += " and compared"; });
      });
  EXPECT_THAT(log, ElementsAre("set-up of sum", "checking sum slowly", "the warm-up of sum slowly",
                               "timing sum slowly", "measured and compared", "set-up of max",
                               "skipped: not supported"));
}

}  // namespace
}  // namespace fabmark::bench
