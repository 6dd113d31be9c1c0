#include <gmock/gmock.h>

#include <algorithm>

#include "results/trend/simulation.hpp"

namespace fabmark::test {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

constexpr Noise noisy{.row = 0.1, .outliers = 0.05};
constexpr Noise quiet{.row = 0.005};

/// A simulation's history with its trend, which points into it.
struct Found {
  explicit Found(const Simulation& simulation, const TrendOptions& options = {}, unsigned seed = 1)
      : history(simulation.history(seed)), trend(find_trend(history, options)) {}

  /// Such as "slower step n30-0" and "slower drift".
  std::vector<std::string> changes() const {
    std::vector<std::string> texts;
    texts.reserve(trend.changes.size());
    for (const Change& change : trend.changes) {
      const std::string& run_id = history.launches[change.place.last].run_id;
      texts.push_back(fmt::format("{} {}", name_of(change.verdict()),
                                  change.place.is_step() ? "step " + run_id : "drift"));
    }
    return texts;
  }

  History history;
  Trend trend;
};

/// Each pair is a night, and the factor by which the time changes in it.
Simulation with_steps(const std::vector<std::pair<double, double>>& steps, const Noise& noise = quiet) {
  return {.noise = noise, .time = [steps](std::size_t, double night) {
            double time = 1;
            for (const auto& [from, factor] : steps) time *= night >= from ? factor : 1;
            return time;
          }};
}

unsigned count_series(unsigned series, const Simulation& simulation,
                      const std::function<bool(const Trend&)>& holds) {
  unsigned count = 0;
  for (unsigned seed = 0; seed < series; ++seed) count += holds(Found(simulation, {}, seed).trend) ? 1 : 0;
  return count;
}

bool found_any(const Trend& trend) { return !trend.changes.empty(); }

TEST(TrendRates, HoldsFalseAlarmsWhoeverSharesTheNoise) {
  EXPECT_LE(count_series(1000, {.noise = noisy}, found_any), 10U);
  EXPECT_LE(count_series(300, {.noise = {.row = 0.02, .night = 0.1, .outliers = 0.05}}, found_any), 3U);
  EXPECT_LE(count_series(100, {.rows = 20, .noise = noisy}, found_any), 1U);
}

TEST(TrendRates, HoldsFalseAlarmsIfNoiseLastsFromNightToNight) {
  const auto failures = [](unsigned series, std::size_t rows, const Noise& noise) {
    return count_series(series, {.rows = rows, .noise = noise}, &Trend::failed);
  };
  EXPECT_LE(failures(200, 1, {.row = 0.02, .night = 0.05, .carry = 0.5}), 6U);
  EXPECT_LE(failures(200, 1, {.row = 0.02, .night = 0.05, .carry = 0.8}), 12U);
  EXPECT_LE(failures(20, 20, {.row = 0.02, .carry = 0.8, .row_night = 0.05}), 3U);
}

TEST(TrendRates, FindsAStepInNoiseThatLasts) {
  EXPECT_GE(
      count_series(50, with_steps({{25, 1.3}}, {.row = 0.02, .night = 0.05, .carry = 0.8}), &Trend::failed),
      48U);
}

TEST(TrendRates, TakesNoRunOfOutliersForAStep) {
  const Simulation spiky{.rows = 20, .nights = 20, .launches = 1, .noise = {.row = 0.01, .outliers = 0.05}};
  EXPECT_LE(count_series(100, spiky, &Trend::failed), 1U);
}

TEST(TrendRates, BlamesNoDriftOnAStepOfOtherRows) {
  const Simulation simulation{.rows = 21, .noise = noisy, .time = [](std::size_t row, double night) {
                                return row == 20 ? std::pow(1.004, night) : (night >= 30 ? 1.3 : 1);
                              }};
  const auto is_blamed = [](const Trend& trend) {
    return std::ranges::any_of(trend.changes, [&](const Change& change) {
      return change.rows.size() > 1 &&
             std::ranges::count(change.rows, &trend.history.rows[20], &Change::Row::history) > 0;
    });
  };
  EXPECT_LE(count_series(20, simulation, is_blamed), 3U);
}

TEST(TrendRates, SaysIfAStepMayBeADrift) {
  const auto is_sure_step = [](const Trend& trend) {
    return trend.failed() && trend.changes[0].place.is_step() && !trend.changes[0].may_be_drift;
  };
  const Simulation drift{.noise = noisy,
                         .time = [](std::size_t, double night) { return std::pow(1.002, night); }};
  EXPECT_LE(count_series(100, drift, is_sure_step), 12U);
  EXPECT_EQ(count_series(20, with_steps({{30, 1.3}}, noisy), is_sure_step), 20U);
}

TEST(TrendRates, PlacesAStepOfFifteenPercent) {
  EXPECT_GE(count_series(100, with_steps({{25, 1.15}}, noisy),
                         [](const Trend& trend) {
                           if (!trend.failed() || trend.changes.size() != 1) return false;
                           const std::size_t night = trend.changes[0].place.last / 3;
                           return night >= 23 && night <= 27;
                         }),
            90U);
}

TEST(TrendRates, FindsADriftThatNoSingleNightShows) {
  const Simulation drift{.noise = noisy,
                         .time = [](std::size_t, double night) { return std::pow(1.004, night); }};
  EXPECT_GE(count_series(100, drift, &Trend::failed), 90U);
}

TEST(TrendRates, TakesNoStepForADriftBecauseManyRowsShareTheirNoise) {
  Simulation simulation = with_steps({{25, 1.15}}, {.launch = 0.1, .outliers = 0.05});
  simulation.rows = 100;
  const auto has_drift = [](const Trend& trend) { return !trend.changes.at(0).place.is_step(); };
  EXPECT_LE(count_series(20, simulation, has_drift), 1U);
}

TEST(TrendRates, PassesOnceAllRowsHaveRecovered) {
  Simulation simulation = with_steps({{20, 1.15}, {50, 1 / 1.15}}, noisy);
  simulation.rows = 20;
  EXPECT_LE(count_series(20, simulation, &Trend::failed), 1U);
}

TEST(Trend, GivesTheFirstRunAndTheSizeOfAStep) {
  for (const Noise& noise : {Noise{}, quiet, Noise{.row = 0.005, .outliers = 0.05}}) {
    const Found found(with_steps({{30, 1.2}}, noise));
    ASSERT_THAT(found.changes(), ElementsAre("slower step n30-0"));
    EXPECT_NEAR(found.trend.changes[0].rows[0].ratio, 1.2, 0.005);
  }
}

TEST(Trend, TellsADriftFromAStepAfterIt) {
  const auto time = [](std::size_t, double night) {
    return std::pow(1.01, std::clamp(night - 10, 0.0, 20.0)) * (night >= 45 ? 1.3 : 1);
  };
  const Found found({.noise = quiet, .time = time});
  ASSERT_THAT(found.changes(), ElementsAre("slower drift", "slower step n45-0"));
  const Change& drift = found.trend.changes[0];
  EXPECT_NEAR(static_cast<double>(drift.place.first), 32, 3);
  EXPECT_NEAR(static_cast<double>(drift.place.last), 91, 3);
  EXPECT_NEAR(drift.rows[0].ratio, std::pow(1.01, 20), 0.005);
}

TEST(Trend, FailsOnlyIfTheLatestLevelIsWorseThanAnEarlierOne) {
  EXPECT_THAT(Found(with_steps({{20, 1.25}, {30, 0.8}})).changes(),
              ElementsAre("recovered step n20-0", "faster step n30-0"));
  EXPECT_THAT(Found(with_steps({{20, 0.8}, {40, 1.1}})).changes(),
              ElementsAre("faster step n20-0", "slower step n40-0"));
  EXPECT_THAT(Found(with_steps({{20, 1.5}, {40, 0.8}})).changes(),
              ElementsAre("slower step n20-0", "faster step n40-0"));
  EXPECT_THAT(Found(with_steps({{15, 1.25}, {30, 0.8}, {45, 1.25}})).changes(),
              ElementsAre("recovered step n15-0", "faster step n30-0", "slower step n45-0"));
}

TEST(Trend, AddsUpStepsThatAreEachWithinTheThreshold) {
  EXPECT_THAT(Found(with_steps({{20, 1.04}})).changes(), IsEmpty());
  EXPECT_THAT(Found(with_steps({{20, 1.04}, {40, 1.04}})).changes(),
              ElementsAre("slower step n20-0", "slower step n40-0"));
  EXPECT_THAT(Found(with_steps({{20, 1.04}, {40, 1.04}}), {.threshold = 0.1}).changes(), IsEmpty());
}

TEST(Trend, TakesOneBadNightForAnOutlierAndThreeForAStep) {
  for (const std::size_t launches : {1, 3}) {
    Simulation simulation = with_steps({{59, 2}});
    simulation.launches = launches;
    EXPECT_THAT(Found(simulation).changes(), IsEmpty());
    simulation.nights = 62;
    EXPECT_THAT(Found(simulation).changes(), ElementsAre("slower step n59-0"));
  }
}

TEST(Trend, NamesOneFarNightAndFailsForTwo) {
  for (const std::size_t before : {4, 20, 59}) {
    for (const std::size_t launches : {1, 3}) {
      const auto after = [&](std::size_t nights, double factor) {
        Simulation simulation = with_steps({{before, factor}}, {.row = 0.02, .night = 0.02});
        simulation.nights = before + nights;
        simulation.launches = launches;
        return simulation;
      };
      const Found one(after(1, 10));
      EXPECT_FALSE(one.trend.failed());
      EXPECT_EQ(one.trend.doubts.at(0).kind, RowDoubt::Kind::far_night);
      EXPECT_NEAR(one.trend.doubts.at(0).ratio, 10, 1);
      for (const std::size_t nights : {2, 3, 7})
        EXPECT_THAT(Found(after(nights, 10)).changes(),
                    ElementsAre(fmt::format("slower step n{}-0", before)));
      EXPECT_FALSE(Found(after(2, 0.1)).trend.failed());
    }
  }
}

TEST(Trend, SeesFarNightsAfterAnOutlierAStepOrADrift) {
  EXPECT_THAT(Found(with_steps({{20, 10}, {21, 0.1}, {58, 10}})).changes(), ElementsAre("slower step n58-0"));
  EXPECT_THAT(Found(with_steps({{20, 0.1}, {58, 5}})).changes(),
              ElementsAre("faster step n20-0", "slower step n58-0"));
  const auto time = [](std::size_t, double night) { return std::pow(0.99, night) * (night == 59 ? 3 : 1); };
  EXPECT_TRUE(Found({.noise = quiet, .time = time}).trend.inconclusive());
  EXPECT_FALSE(Found(with_steps({{58, 10}, {59, 0.1}})).trend.inconclusive());
}

TEST(Trend, TakesNoNoiseOfAFewLongNightsForAChange) {
  const Simulation few{.nights = 4, .launches = 12, .noise = {.row = 0.01, .night = 0.1}};
  EXPECT_EQ(count_series(20, few, &Trend::failed), 0U);
  EXPECT_EQ(count_series(20, few, &Trend::inconclusive), 20U);
}

TEST(Trend, IsInconclusiveIfAShortHistoryMayOnlyWander) {
  const Simulation drift{
      .nights = 14, .launches = 1, .noise = {.row = 0.04}, .time = [](std::size_t, double night) {
        return std::pow(1.02, night);
      }};
  EXPECT_GT(count_series(50, drift, &Trend::inconclusive), 0U);
  EXPECT_GE(
      count_series(50, drift, [](const Trend& trend) { return trend.failed() || trend.inconclusive(); }),
      48U);
}

TEST(Trend, ReportsRowsOnceIfTheyChangedTogether) {
  const auto time = [](std::size_t row, double night) {
    return (row < 30 && night >= 20 ? 1.3 : 1) * (row == 35 && night >= 45 ? 1.5 : 1);
  };
  const Found found({.rows = 40, .noise = {.row = 0.05, .launch = 0.03, .outliers = 0.02}, .time = time});
  ASSERT_THAT(found.changes(), ElementsAre("slower step n20-0", "slower step n45-0"));
  EXPECT_EQ(
      std::ranges::count_if(found.trend.changes[0].rows, [](auto& row) { return !row.history->all_sizes; }),
      30);
  EXPECT_EQ(found.trend.changes[1].rows.size(), 1U);
}

TEST(Trend, FindsInAllSizesTogetherWhatNoRowShows) {
  Simulation simulation = with_steps({{30, 1.08}}, {.row = 0.25});
  simulation.rows = 20;
  const Found found(simulation);
  ASSERT_TRUE(found.trend.failed());
  EXPECT_TRUE(found.trend.changes[0].rows[0].history->all_sizes);
}

TEST(Trend, AnAcceptedStepHidesNoOther) {
  const Simulation twice = with_steps({{20, 1.2}, {40, 1.2}});
  EXPECT_THAT(Found(twice, {.accepted = {"n20-0"}}).changes(),
              ElementsAre("accepted step n20-0", "slower step n40-0"));
  EXPECT_THAT(Found(twice, {.accepted = {"n40-0"}}).changes(),
              ElementsAre("slower step n20-0", "accepted step n40-0"));
  EXPECT_FALSE(Found(twice, {.accepted = {"n20-0", "2026-02-10"}}).trend.failed());
  EXPECT_THAT(Found(twice, {.accepted = {"n30-0", "typo"}}).trend.unused_accepts,
              ElementsAre("n30-0", "typo"));
}

TEST(Trend, AnAcceptedDriftFailsAgainIfItGoesOn) {
  Simulation drift{.noise = quiet, .time = [](std::size_t, double night) { return std::pow(1.004, night); }};
  const TrendOptions options{.accepted = {"n59-2"}};
  drift.nights = 65;
  EXPECT_THAT(Found(drift, options).changes(), ElementsAre("accepted drift"));
  drift.nights = 80;
  EXPECT_THAT(Found(drift, options).changes(), ElementsAre("slower drift"));
}

TEST(Trend, SaysWhenNightsAreTooFew) {
  for (std::size_t nights = 1; nights < 8; ++nights)
    EXPECT_TRUE(Found({.nights = nights, .launches = 1, .noise = noisy}).trend.inconclusive()) << nights;
  EXPECT_FALSE(Found({.nights = 14, .noise = noisy}).trend.inconclusive());
}

TEST(LaunchTime, IsReadWithTheYearFirst) {
  const auto read = [](const std::optional<LaunchTime>& time) {
    return time ? iso_time_text(*time) : "none";
  };
  for (const char* text :
       {"2026-03-01T02:00:00Z", "2026-03-01T02:00:00.25Z", "2026/3/1 2:00", "2026-02-28T21:00:00-05:00"})
    EXPECT_EQ(read(parse_time(text)), "2026-03-01T02:00:00Z") << text;
  for (const char* text : {"03/01/2026 02:00", "2026-02-30", "2026-03-01T25:00", "46082.08"})
    EXPECT_EQ(read(parse_time(text)), "none") << text;
  EXPECT_EQ(read(time_in_path("since-2025-01-01/2026/03/01/osu.log")), "2026-03-01T00:00:00Z");
  EXPECT_EQ(read(time_in_path("osu-20260301-0230.log")), "2026-03-01T02:30:00Z");
  EXPECT_EQ(read(time_in_path("slurm-1202603014.out")), "none");
}

}  // namespace
}  // namespace fabmark::test
