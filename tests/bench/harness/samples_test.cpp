#include <gmock/gmock.h>
#include <sys/resource.h>

#include <atomic>
#include <csignal>
#include <random>
#include <thread>

#include "bench/harness/cpu_meter.hpp"
#include "bench/harness/histogram_text.hpp"
#include "bench/harness/reporter.hpp"
#include "bench/harness/sweep.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"

namespace fabmark::test {
namespace {

using namespace bench;
using namespace std::chrono_literals;

/// Each timed iteration takes `each` on a fake clock, and any other a second.
struct SteadyTrial : Trial {
  explicit SteadyTrial(Duration time, std::uint64_t streams = 1) : each(time), flows(streams) {}

  Limits limits() const override { return {.flows = flows}; }
  void describe(const Totals& /*totals*/, Result& /*row*/) const override {}
  Totals run(const Batch& batch, Histogram& samples) override {
    const Duration time = batch.phase == Phase::timing ? each : 1s;
    for (std::uint64_t flow = 0; flow < flows; ++flow) {
      Histogram own = samples.empty_like();
      const Sample* room = own.kept_samples().data();
      for (std::uint64_t i = 0; i < batch.iterations; ++i) own.add(now + time * static_cast<int>(i), time);
      EXPECT_EQ(own.kept_samples().data(), room) << "a sample was allocated in the timed path";
      samples.merge(own);
    }
    const Duration all = time * static_cast<int>(batch.iterations);
    now += all;
    return {.iterations = batch.iterations,
            .transfers = batch.iterations,
            .bytes = 1,
            .elapsed = all,
            .wall = all};
  }

  Duration each;
  std::uint64_t flows;
  Clock::time_point now = Clock::now();
};

class SamplesFile : public ::testing::Test {
 protected:
  /// Two points, each with a skipped row, a trial that has no row, and two trials of 2 and 3 us.
  void launch(const TimingOptions& timing, const std::string& run_id = "r1") {
    Reporter reporter(options, watchdog);
    reporter.begin({.run_id = run_id}, {});
    const Sweep sweep{timing, watchdog, [&](const Result& row) { reporter.show_perf(row); },
                      reporter.sample_sink()};
    sweep.run(std::array{8U, 64U}, format_bytes, [](std::uint64_t /*size*/, Point& point) {
      point.skip({}, "not supported");
      point.add<SteadyTrial>(2us);
      point.add_part<SteadyTrial>(9us);
      point.add<SteadyTrial>(3us);
      point.comparisons.emplace_back([](std::vector<Result>& rows) { rows.erase(rows.begin() + 1); });
    });
  }

  /// Each row has as many samples as iterations, all of its own time, unless it sums up intervals.
  void expect_samples_match_rows(bool intervals) const {
    const std::vector<Row> rows = parse_csv(read_file(*options.csv));
    std::vector<std::uint64_t> counts(rows.size());
    for (const Row& sample : parse_csv(read_file(*options.samples))) {
      const std::size_t row = std::stoul(sample.at("row"));
      ASSERT_EQ(sample.at("value_us"), rows.at(row).at("max_us")) << row;
      ++counts[row];
    }
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const bool has_none = rows[i].at("iterations").empty() || (intervals && rows[i].at("step").empty());
      EXPECT_EQ(std::to_string(counts[i]), has_none ? "0" : rows[i].at("iterations")) << i;
    }
  }

  Watchdog watchdog;
  TempDir folder;
  OutputOptions options{.csv = folder / "rows.csv", .samples = folder / "samples.csv"};
};

TEST_F(SamplesFile, EveryTimedSampleHasItsRowThroughTurnsSkipsMergesAndIntervals) {
  launch({.iterations = 200});
  EXPECT_THAT(read_file(*options.samples), ::testing::StartsWith("run_id,row,time_us,value_us\r\nr1,1,"));
  EXPECT_THAT(parse_csv(read_file(*options.csv)).at(0).at("started_at"),
              ::testing::MatchesRegex("20..-..-..T..:..:..\\.[0-9]{6}Z"));
  expect_samples_match_rows(false);
  launch({.duration = 1ms, .interval = 300us});
  expect_samples_match_rows(true);
}

TEST_F(SamplesFile, AppendKeepsEarlierLaunchesAndRefusesOtherFiles) {
  options.append = true;
  launch({.iterations = 5}, "r1");
  launch({.iterations = 5}, "r2");
  const std::vector<Row> samples = parse_csv(read_file(*options.samples));
  ASSERT_EQ(samples.size(), 40);
  EXPECT_EQ(samples[20].at("run_id") + " " + samples[20].at("row"), "r2 1");

  options.samples = options.csv;
  options.csv.reset();
  EXPECT_FAILS(UsageError, launch({}), "another header");
  options.append = false;
  options.json = options.samples;
  EXPECT_FAILS(UsageError, launch({}), "--json and --samples name the same file");
}

TEST_F(SamplesFile, AFullDiskEndsTheRunAndLeavesWholeLines) {
  rlimit limit{};
  getrlimit(RLIMIT_FSIZE, &limit);
  const rlimit small{5000, limit.rlim_max};
  std::signal(SIGXFSZ, SIG_IGN);
  options.csv = "/dev/null";
  std::string error;
  setrlimit(RLIMIT_FSIZE, &small);
  try {
    launch({.iterations = 500});
  } catch (const UsageError& thrown) {
    error = thrown.what();
  }
  setrlimit(RLIMIT_FSIZE, &limit);
  EXPECT_THAT(error, ::testing::HasSubstr("--samples: cannot write"));
  EXPECT_THAT(read_file(*options.samples), ::testing::ContainsRegex(",[23]\r\n$"));
}

TEST(KeptSamples, ComeInBoundedBatchesAndInOrder) {
  SteadyTrial trial(1us, 4);
  std::uint64_t total = 0;
  const auto check = [&](std::size_t /*trial*/, std::span<const Sample> batch) {
    EXPECT_LE(batch.size(), most_kept_samples);
    EXPECT_TRUE(std::ranges::is_sorted(batch, {}, &Sample::start));
    total += batch.size();
  };
  measure(
      std::array<Trial*, 1>{&trial}, {.iterations = 100'000}, [](std::span<Result>) {}, {}, check);
  EXPECT_EQ(total, 400'000);
}

TEST(KeptSamples, CrossToAnotherProcessAndItsClock) {
  Histogram sent;
  sent.keep_samples(1000);
  for (int i = 0; i < 1000; ++i) sent.add(Clock::time_point(i * 1ms), (i % 3 + 1) * 1us, 2);
  const Histogram got = Histogram::from_bytes(sent.to_bytes(5s));
  EXPECT_EQ(got.count(), 1000);
  EXPECT_EQ(got.min_us(), 0.5);
  EXPECT_EQ(got.percentile_us(500), sent.percentile_us(500));
  EXPECT_EQ(got.kept_samples().back().start, Clock::time_point(5999ms));
  sent.take_samples();
  const std::string bytes = sent.to_bytes();
  EXPECT_LT(bytes.size(), 100);
  EXPECT_THROW(Histogram::from_bytes(bytes.substr(0, bytes.size() - 1)), FabricError);
}

TEST(HistogramText, ShowsOneStallBesideManyFastSamples) {
  Histogram samples;
  for (int i = 0; i < 100'000; ++i) samples.add({}, Duration(1010 + i % 500));
  samples.add({}, 30ms);
  const std::string text = histogram_text(samples);
  EXPECT_THAT(text, ::testing::ContainsRegex("# +1.1 +1.2 +(199|200).. "));
  EXPECT_THAT(text,
              ::testing::ContainsRegex("# +1.6 +20000 +0 +99.9990%\n# +20000 +50000 +1 +100.0000%  \\*+\n$"));
}

TEST(HistogramText, CountsEverySampleOnceInEightyColumns) {
  std::mt19937 random(5);
  for (int round = 0; round < 200; ++round) {
    Histogram samples;
    std::lognormal_distribution<> nanoseconds(round % 25 - 3, 0.001 + round % 7 * 0.4);
    for (int i = 0; i <= round * round % 500; ++i) samples.add({{}, round == 0 ? 0 : nanoseconds(random)});
    const std::string text = histogram_text(samples);
    std::uint64_t total = 0;
    for (const std::string_view line : split(trim(text), '\n')) {
      ASSERT_LE(line.size(), 80) << text;
      if (is_digits(words_of(line)[3])) total += parse_whole(words_of(line)[3], 0, 500);
    }
    EXPECT_EQ(total, samples.count()) << text;
  }
}

/// Works or sleeps for a millisecond in each iteration.
struct BusyTrial : Trial {
  explicit BusyTrial(bool busy) : works(busy) {}
  void describe(const Totals& /*totals*/, Result& /*row*/) const override {}
  Totals run(const Batch& batch, Histogram& /*samples*/) override {
    const Clock::time_point start = Clock::now();
    const auto ticks = static_cast<std::clock_t>(batch.iterations * CLOCKS_PER_SEC / 1000);
    for (const std::clock_t end = std::clock() + ticks; works && std::clock() < end;) {
    }
    if (!works) std::this_thread::sleep_for(batch.iterations * 1ms);
    const Duration time = Clock::now() - start;
    return {.iterations = batch.iterations, .elapsed = time, .wall = time};
  }
  bool works;
};

TEST(CpuPercent, IsEachTrialsOwnWhenTheyTakeTurns) {
  BusyTrial working(true);
  BusyTrial sleeping(false);
  std::vector<double> cpu_ms;
  measure(std::array<Trial*, 2>{&working, &sleeping}, {.iterations = 50}, [&](std::span<Result> rows) {
    for (const Result& row : rows)
      cpu_ms.push_back(row.cpu_percent.value_or(0) / 100 * *row.elapsed_us / 1e3);
  });
  EXPECT_NEAR(cpu_ms.at(0), 50, 15);
  EXPECT_LT(cpu_ms.at(1), 15);
}

TEST(CpuPercent, CountsOtherThreadsWhichAreAwaitedBetweenTurns) {
  std::atomic<bool> done = false;
  std::atomic<bool> begun = false;
  const Clock::time_point start = Clock::now();
  const CpuMeter meter;
  std::jthread spinner([&] {
    const std::clock_t end = std::clock() + CLOCKS_PER_SEC / 100;
    begun = true;
    while (std::clock() < end) {
    }
    done = true;
  });
  while (!begun) std::this_thread::sleep_for(100us);
  await_idle_threads();
  EXPECT_TRUE(done || Clock::now() - start >= 30ms);
  spinner.join();
  const double busy_cores = meter.busy_cores();
  EXPECT_GE(busy_cores * in_seconds(Clock::now() - start), 0.009);
}

}  // namespace
}  // namespace fabmark::test
