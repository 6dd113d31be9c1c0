#include "bench/harness/measure.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <random>

#include "bench/harness/flow_meter.hpp"

namespace fabmark {
namespace {

using namespace results;
using namespace bench;

using namespace std::chrono_literals;

/// A round trip of 1000 bytes each way on a fake clock. It logs its batches.
class FakeTrial : public Trial {
 public:
  std::function<Duration(std::uint64_t timed_so_far)> round_trip = [](std::uint64_t) { return 10us; };
  Limits bounds;
  std::uint64_t wrong_when_checked = 0;
  std::vector<Batch> batches;
  std::vector<const Trial*>* turns = nullptr;

  Limits limits() const override { return bounds; }
  void describe(const Totals& /*totals*/, Result& row) const override { row.benchmark = "fake"; }

  Totals run(const Batch& batch, Histogram& samples) override {
    batches.push_back(batch);
    if (turns != nullptr && batch.phase == Phase::timing) turns->push_back(this);
    Totals totals{.iterations = batch.iterations,
                  .transfers = 2 * batch.iterations,
                  .bytes = 2000 * batch.iterations,
                  .wrong = batch.verify ? wrong_when_checked : 0};
    for (std::uint64_t i = 0; i < batch.iterations; ++i) {
      // The first iterations are slow, as a connection is being made.
      const Duration time = batch.phase == Phase::timing ? round_trip(timed_++)
                            : batches.size() == 1        ? 20ms
                                                         : 10us;
      samples.add({}, time, 2);
      totals.elapsed += time;
    }
    totals.wall = totals.elapsed;
    return totals;
  }

  std::uint64_t iterations_in(Phase phase) const {
    std::uint64_t count = 0;
    for (const Batch& batch : batches) count += batch.phase == phase ? batch.iterations : 0;
    return count;
  }

 private:
  std::uint64_t timed_ = 0;
};

std::vector<Result> rows_of(std::vector<Trial*> trials, const TimingOptions& timing) {
  std::vector<Result> all;
  measure(trials, timing, [&](std::span<Result> rows) { all.insert(all.end(), rows.begin(), rows.end()); });
  return all;
}

TEST(Measure, FormulasAndUnits) {
  FakeTrial trial;
  const Result row = rows_of({&trial}, {.iterations = 1000}).at(0);
  EXPECT_EQ(row.iterations, 1000);
  EXPECT_EQ(row.elapsed_us, 10'000);
  EXPECT_EQ(row.mean_us, 5);
  EXPECT_EQ(row.mb_per_s, 200);
  EXPECT_EQ(row.transfers_per_s, 200'000);
  EXPECT_EQ(row.total_bytes, 2'000'000);
  EXPECT_EQ(row.p999_us, 5);
  EXPECT_EQ(row.max_us, 5) << "set-up must not be timed";
}

TEST(Measure, GivenCountsAreMetExactlyWhateverTheWindow) {
  for (const std::uint64_t iterations : {1, 63, 64, 65, 5000}) {
    for (const std::uint64_t window : {1, 12, 64, 83}) {
      FakeTrial first;
      FakeTrial second;
      first.bounds = {.unit = window};
      second.bounds = {.most = 17};
      for (const Result& row : rows_of({&first, &second}, {.iterations = iterations, .warm_up = 40}))
        EXPECT_EQ(row.iterations, iterations);
      EXPECT_EQ(first.iterations_in(Phase::warm_up), 40);
      EXPECT_EQ(second.iterations_in(Phase::warm_up), 40);
      for (const Batch& batch : second.batches) EXPECT_LE(batch.iterations, 17);
    }
  }
}

TEST(Measure, WithoutACountItRunsForTheDuration) {
  FakeTrial quick;
  EXPECT_NEAR(*rows_of({&quick}, {.duration = 300ms}).at(0).elapsed_us, 300'000, 100);
  FakeTrial slow;
  slow.round_trip = [](std::uint64_t) { return 10s; };
  const Result row = rows_of({&slow}, {.warm_up = 0, .duration = 10ms}).at(0);
  EXPECT_EQ(row.iterations, 3);
  EXPECT_EQ(row.p99_us, std::nullopt);
}

TEST(Measure, TrialsTakeTurns) {
  std::vector<const Trial*> turns;
  FakeTrial first;
  FakeTrial second;
  first.turns = second.turns = &turns;
  rows_of({&first, &second}, {.iterations = 100});
  ASSERT_EQ(turns.size(), 20);
  EXPECT_EQ(std::adjacent_find(turns.begin(), turns.end()), turns.end());
}

TEST(Measure, EveryRunIsCheckedOnceOutsideTheClock) {
  FakeTrial trial;
  trial.wrong_when_checked = 3;
  const Result row = rows_of({&trial}, {.iterations = 10, .warm_up = 0}).at(0);
  EXPECT_EQ(row.wrong, 3);
  EXPECT_EQ(row.checked, "once");
  for (const Batch& batch : trial.batches) EXPECT_EQ(batch.verify, batch.phase == Phase::checking);
}

TEST(Measure, OneStallShowsInTheMaximumAndTheWorstInterval) {
  FakeTrial trial;
  trial.round_trip = [](std::uint64_t iteration) { return iteration == 250'000 ? Duration(200ms) : 10us; };
  const std::vector<Result> rows = rows_of({&trial}, {.duration = 5s, .interval = 1s});
  ASSERT_EQ(rows.size(), 6);
  EXPECT_EQ(rows[1].max_us, 5);
  EXPECT_EQ(rows[2].max_us, 100'000);
  EXPECT_EQ(rows[2].step, 3);
  EXPECT_EQ(rows[5].step, std::nullopt);
  EXPECT_EQ(rows[5].max_us, 100'000);
  EXPECT_NEAR(*rows[5].p999_us, 5, 0.01);
  EXPECT_THAT(rows[5].note, ::testing::HasSubstr("worst interval: 3"));
}

TEST(Measure, AStallOfSeveralIntervalsLeavesNoEmptyRows) {
  FakeTrial trial;
  trial.round_trip = [](std::uint64_t iteration) { return iteration == 150'000 ? Duration(3200ms) : 10us; };
  const std::vector<Result> rows = rows_of({&trial}, {.duration = 8s, .interval = 1s});
  ASSERT_EQ(rows.size(), 6);
  for (const Result& row : rows) EXPECT_GT(row.mb_per_s, 0) << "interval " << row.step.value_or(0);
  EXPECT_THAT(rows.back().note, ::testing::HasSubstr("worst interval: 2"));
  EXPECT_NEAR(*rows.back().elapsed_us, 8e6, 100);
}

/// Two flows of 1000 bytes an iteration. The second starts 1 ms late, and takes twice as long in the second
/// timed batch.
struct TwoFlows : Trial {
  void describe(const Totals& /*totals*/, Result& /*row*/) const override {}
  Limits limits() const override { return {.most = 1}; }
  Totals run(const Batch& batch, Histogram& /*samples*/) override {
    timed += batch.phase == Phase::timing ? 1 : 0;
    const Clock::time_point start(1h);
    const auto flow = [&](Duration from, Duration to) {
      return Totals{.iterations = 1,
                    .transfers = 1,
                    .bytes = 1000,
                    .wall = 1s,
                    .transfer_time = to - from,
                    .began = start + from,
                    .ended = start + to};
    };
    return FlowMeter().total(2, {{0, flow(0ms, 2ms)}, {1, flow(1ms, timed == 2 ? 8ms : 4ms)}});
  }
  int timed = 0;
};

TEST(FlowMeter, TotalsOverOneCommonTimeAndGivesEachIntervalItsOwnRates) {
  using ::testing::ElementsAre;
  TwoFlows trial;
  const std::vector<Result> rows = rows_of({&trial}, {.iterations = 2, .interval = 1s});
  ASSERT_EQ(rows.size(), 3);
  EXPECT_EQ(std::tuple(rows[0].streams, rows[0].iterations, rows[0].mb_per_s, rows[0].mean_us),
            std::tuple(2U, 1U, 0.5, 2500));
  EXPECT_THAT(rows[0].stream_mb_per_s, ElementsAre(0.5, 0.25));
  EXPECT_THAT(rows[1].stream_mb_per_s, ElementsAre(0.5, 0.125));
  EXPECT_EQ(rows[2].min_stream_mb_per_s, 2000.0 / 12'000);
}

TEST(Figures, StayRightAfterDaysOfRunning) {
  const Result row = figures_of(
      {.iterations = 1ULL << 40, .transfers = 1ULL << 40, .bytes = 1ULL << 56, .elapsed = 100h}, {});
  EXPECT_DOUBLE_EQ(*row.mb_per_s, 0x1p56 / 3.6e11);
  EXPECT_DOUBLE_EQ(*row.mean_us, 3.6e11 / 0x1p40);
}

TEST(Histogram, PercentilesAreWithinAFifthOfAPercentOfSorting) {
  std::mt19937 random(3);
  for (const std::size_t count : {2, 99, 100, 999, 1000, 20'000}) {
    Histogram histogram;
    std::vector<double> sorted(count);
    for (double& microseconds : sorted) {
      const Duration time(1 + static_cast<std::int64_t>(std::lognormal_distribution<>(9, 3)(random)));
      histogram.add({}, time);
      microseconds = in_microseconds(time);
    }
    std::sort(sorted.begin(), sorted.end());
    EXPECT_DOUBLE_EQ(*histogram.min_us(), sorted.front());
    EXPECT_DOUBLE_EQ(*histogram.max_us(), sorted.back());
    for (const std::size_t per_mille : {500, 990, 999}) {
      const std::optional<double> found = histogram.percentile_us(per_mille);
      ASSERT_EQ(found.has_value(), count * (1000 - per_mille) >= 1000) << count << " " << per_mille;
      const double exact = sorted[(count * per_mille + 999) / 1000 - 1];
      EXPECT_NEAR(found.value_or(exact), exact, exact * 0.002);
    }
  }
}

}  // namespace
}  // namespace fabmark
