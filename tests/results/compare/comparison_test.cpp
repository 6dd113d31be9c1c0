#include "results/compare/comparison.hpp"

#include <cmath>
#include <functional>
#include <random>

#include "results/fixtures.hpp"

namespace fabmark::test {
namespace {

using namespace results;

using ::testing::HasSubstr;

/// Launches of a ping-pong whose times have log-normal noise.
struct Simulation {
  std::size_t rows = 20;
  std::size_t launches = 10;
  double noise = 0.05;
  std::string launch_prefix = "r";
  std::function<double(std::size_t row, std::size_t launch)> factor = [](auto, auto) { return 1.0; };

  ResultSet run(std::mt19937& random) const {
    std::lognormal_distribution<double> jitter(0, noise);
    ResultSet side("side");
    for (std::size_t launch = 0; launch < launches; ++launch) {
      Result result{.benchmark = "pingpong"};
      result.run_id = launch_prefix + std::to_string(launch);
      for (std::size_t row = 0; row < rows; ++row) {
        result.bytes = row;
        result.p50_us = static_cast<double>(row + 1) * factor(row, launch) * jitter(random);
        side.add(result);
      }
    }
    return side;
  }
};

Comparison simulated(const Simulation& base, const Simulation& candidate, unsigned seed = 1) {
  std::mt19937 random(seed);
  const ResultSet before = base.run(random);
  return compare(before, candidate.run(random), {});
}

int failures_in(unsigned trials, const Simulation& candidate) {
  int failures = 0;
  for (unsigned seed = 0; seed < trials; ++seed) failures += simulated({}, candidate, seed).failed() ? 1 : 0;
  return failures;
}

/// As under --threshold, so that one launch a side is enough for a verdict.
Comparison compared(std::string_view base, std::string_view candidate, CompareOptions options = {}) {
  options.threshold_is_noise = true;
  std::array sides{ResultSet("base"), ResultSet("new")};
  for (const Result& row : rows_in(base)) sides[0].add(row);
  for (const Result& row : rows_in(candidate)) sides[1].add(row);
  return compare(sides[0], sides[1], options);
}

TEST(Simulated, EqualSidesRaiseAtMostTwoFalseAlarmsInAHundred) {
  const int alarms = failures_in(1000, {});
  RecordProperty("alarms_in_1000", alarms);
  EXPECT_LE(alarms, 20);
}

TEST(Simulated, OneRowAQuarterSlowerIsCaught) {
  const int caught = failures_in(1000, {.factor = [](std::size_t row, auto) { return row == 7 ? 1.25 : 1; }});
  RecordProperty("caught_in_1000", caught);
  EXPECT_GE(caught, 950);
}

TEST(Simulated, ASmallShiftOfAllSizesIsCaughtWhereNoRowShowsIt) {
  const Simulation shifted{.noise = 0.15, .factor = [](auto, auto) { return 1.09; }};
  int by_all_sizes_alone = 0;
  for (unsigned seed = 0; seed < 100; ++seed) {
    const Comparison comparison = simulated({.noise = 0.15}, shifted, seed);
    if (comparison.failed() && comparison.rows(Verdict::slower) == 0) ++by_all_sizes_alone;
  }
  EXPECT_GE(by_all_sizes_alone, 50);

  const int caught = failures_in(1000, {.factor = [](auto, auto) { return 1.07; }});
  RecordProperty("caught_in_1000", caught);
  EXPECT_GE(caught, 950);
}

TEST(Simulated, ASpikeInOneLaunchPassesAndAQuarterInAllFails) {
  const Simulation spiked{.factor = [](auto, std::size_t launch) { return launch == 3 ? 10.0 : 1; }};
  const Simulation slower{.factor = [](auto, auto) { return 1.25; }};
  EXPECT_FALSE(simulated({}, spiked).failed());
  EXPECT_EQ(simulated({}, slower).rows(Verdict::slower), 20);
  EXPECT_EQ(simulated(slower, {}).rows(Verdict::faster), 20);
  EXPECT_TRUE(simulated(spiked, slower).failed());
}

TEST(Simulated, ACertainChangeWithinTheThresholdPasses) {
  const Simulation slightly_slower{.noise = 0.001, .factor = [](auto, auto) { return 1.03; }};
  EXPECT_EQ(simulated({.noise = 0.001}, slightly_slower).rows(Verdict::same), 20);
}

TEST(Simulated, PairsSeeThroughADriftThatBothSidesShare) {
  for (const std::string prefix : {"pair-", "r"}) {
    const auto drifting = [&](double cost) {
      return Simulation{1, 10, 0.01, prefix,
                        [cost](auto, std::size_t launch) { return cost * std::pow(1.3, launch); }};
    };
    EXPECT_EQ(simulated(drifting(1), drifting(1.1)).verdicts[0].verdict,
              prefix == "r" ? Verdict::unclear : Verdict::slower);
  }
}

TEST(Simulated, TooFewLaunchesForARankTestSayHowManyAreNeeded) {
  const auto with_launches = [](std::size_t count) {
    return simulated({.launches = count}, {.launches = count, .factor = [](auto, auto) { return 2.0; }});
  };
  const Comparison few = with_launches(5);
  EXPECT_EQ(few.rows(Verdict::slower), 20);
  EXPECT_EQ(few.untested, 20);
  EXPECT_THAT(remarks_on(few), ::testing::Contains(HasSubstr("At least 6 launches")));
  EXPECT_EQ(with_launches(6).untested, 0);
  EXPECT_EQ(with_launches(6).rows(Verdict::slower), 20);
}

std::string launches_taking(std::initializer_list<double> times) {
  return fmt::format("bytes,p50_us\n8,{}\n",
                     joined(times, "\n8,", [](double time) { return std::to_string(time); }));
}

TEST(Comparison, AnIntervalThatRulesOutASlowdownIsNotUnclear) {
  const Comparison comparison =
      compared(launches_taking({100, 101, 102, 103, 104}), launches_taking({80, 81, 82, 101.5, 102.5}));
  EXPECT_EQ(headline(comparison), "PASS: 1 same");
  EXPECT_EQ(comparison.verdicts[0].note, "may be faster");
}

TEST(Comparison, AnUnclearRowSaysWhatIsRuledOutAndWhatWouldDecideIt) {
  const std::string side = launches_taking({100, 104, 108, 112, 116});
  EXPECT_EQ(first_note(compared(side, side)),
            "rules out more than 11.6% slower; needs about 23 more launches a side");
  EXPECT_THAT(first_note(compared(side, side, {.threshold = 0})), HasSubstr("needs over 1000 more"));
}

TEST(Simulated, TheFurtherPairsThatARowAsksForDecideItAboutHalfOfTheTime) {
  int unclear = 0;
  int decided = 0;
  for (unsigned seed = 0; seed < 100; ++seed) {
    // Each side has a generator of its own, so that more launches start with the same ones.
    const auto after = [&](std::size_t pairs) {
      std::array random{std::mt19937(seed), std::mt19937(seed + 1000)};
      const Simulation side{1, pairs, 0.12, "pair-"};
      return compare(side.run(random[0]), side.run(random[1]), {}).verdicts[0];
    };
    const std::optional<std::size_t> more = after(10).more_launches;
    if (!more) continue;
    ++unclear;
    decided += after(10 + *more).verdict == Verdict::unclear ? 0 : 1;
  }
  EXPECT_GT(unclear, 50);
  EXPECT_NEAR(decided * 100.0 / unclear, 55, 20);
}

TEST(Comparison, OneLaunchCannotFailUnlessTheThresholdWasGiven) {
  const auto slower_by = [](double factor, std::size_t launches) {
    return simulated({1, launches, 0.001}, {1, 1, 0.001, "r", [=](auto, auto) { return factor; }});
  };
  EXPECT_EQ(headline(slower_by(2, 1)), "INCONCLUSIVE: 1 unclear");
  EXPECT_EQ(headline(slower_by(1.1, 2)), "INCONCLUSIVE: 1 unclear");
  EXPECT_EQ(headline(slower_by(2, 4)), "FAIL: 1 slower");
  EXPECT_EQ(headline(slower_by(1.02, 1)), "PASS (inconclusive): 1 same");
  EXPECT_EQ(headline(slower_by(0.5, 1)), "PASS (inconclusive): 1 same");
}

TEST(Comparison, CaveatsAndLibrariesAreShown) {
  const std::string header = "schema,bytes,p50_us,caveats,libraries\n";
  const Comparison comparison =
      compared(header + "3,8,1,paused,/a/libfabric.so\n3,64,1,,/a/libfabric.so\n",
               header + "3,8,2,paused oversubscribed,/b/libfabric.so\n3,64,1,,/b/libfabric.so\n");
  EXPECT_EQ(first_note(comparison), "oversubscribed in NEW; paused in both");
  const VerdictDocument document = document_of(comparison);
  EXPECT_THAT(document.findings,
              ::testing::ElementsAre(HasSubstr("1 row with care (oversubscribed): more ranks than cores"),
                                     HasSubstr("(paused)")));
  EXPECT_THAT(document.subject,
              ::testing::IsSupersetOf({"BASE loaded /a/libfabric.so", "NEW loaded /b/libfabric.so"}));
}

TEST(Comparison, ALaunchIsOneSampleHoweverManyRowsItHas) {
  const Comparison comparison = compared("run_id,p50_us\na,1\na,2\na,9\n", "run_id,p50_us\nb,2\nb,2\nc,2\n");
  EXPECT_EQ(comparison.verdicts[0].base.launches, 1);
  EXPECT_EQ(comparison.verdicts[0].base.median, 2);
  EXPECT_EQ(comparison.verdicts[0].candidate.launches, 2);
}

TEST(Comparison, KnowsWhichWayIsBetter) {
  const std::string header = "benchmark,bytes,p50_us,p99_us,mb_per_s\n";
  const auto verdict = [&](const std::string& benchmark, const char* figures,
                           const Metric* metric = nullptr) {
    return compared(header + benchmark + ",8,1,5,100\n", header + benchmark + figures, {.metric = metric})
        .verdicts[0]
        .verdict;
  };
  EXPECT_EQ(verdict("bandwidth", ",8,1,5,80\n"), Verdict::slower);
  EXPECT_EQ(verdict("bandwidth", ",8,1,5,0\n"), Verdict::slower);
  EXPECT_EQ(verdict("bandwidth", ",8,1,5,120\n"), Verdict::faster);
  EXPECT_EQ(verdict("pingpong", ",8,1.05,9,100\n"), Verdict::same);
  EXPECT_EQ(verdict("pingpong", ",8,1,9,100\n", &metric_named("p99")), Verdict::slower);
  EXPECT_EQ(verdict("pingpong", ",8,1,,100\n", &metric_named("p99")), Verdict::missing);
  EXPECT_FAILS(UsageError, verdict("pingpong", ",8,1,5,100\n", &metric_named("max")), "no row has figures");
}

TEST(Comparison, MissingSkippedAndWrongRowsAreListedWorstFirst) {
  const std::string header = "bytes,p50_us,wrong,note\n";
  const Comparison comparison =
      compared(header + "1,1,0,\n2,1,0,\n3,1,0,\n4,,,skipped: no\n5,1,0,\n",
               header + "1,1,0,\n3,,,skipped: too large\n4,,,skipped: no\n5,1,2,\n6,1,0,\n");
  std::vector<std::string> lines;
  lines.reserve(comparison.verdicts.size());
  for (const RowVerdict& row : comparison.verdicts) {
    lines.push_back(fmt::format("{} {} {}", *row.key.bytes, name_of(row.verdict), row.note));
  }
  EXPECT_THAT(lines, ::testing::ElementsAre("5 wrong wrong data in NEW", "2 missing not in NEW",
                                            "3 missing NEW skipped: too large", "4 skipped NEW skipped: no",
                                            "6 added not in BASE", "1 same "));
}

TEST(Comparison, ARowThatSomeLaunchesLackIsNotTheSame) {
  const std::string three_rows = "run_id,bytes,p50_us\na,1,1\na,2,1\nb,1,1\n";
  const RowVerdict worst = compared(three_rows + "b,2,1\n", three_rows).verdicts[0];
  EXPECT_EQ(worst.verdict, Verdict::unclear);
  EXPECT_EQ(worst.note, "missing from 1 of NEW's 2 launches");
}

TEST(Comparison, SettingsAreComparedAcrossSidesButNeverPooled) {
  const Comparison comparison = compared("settings,p50_us\nwait=spin window=1,9\nwait=spin window=64,1\n",
                                         "settings,p50_us\nwait=spin window=1,9\nwait=spin window=8,2\n");
  EXPECT_EQ(headline(comparison), "FAIL: 1 slower, 1 same");
  EXPECT_EQ(comparison.verdicts[0].note, "settings window=64 -> window=8");
}

TEST(Comparison, LaunchesArePooledWhateverTheyChoseByMeasuring) {
  const std::string launches =
      "run_id,settings,p50_us\na,tile=auto chosen=push,1\nb,tile=auto chosen=pull,1\n";
  EXPECT_EQ(compared(launches, launches).verdicts.size(), 1);
}

TEST(Comparison, AChangedAlgorithmFailsUnlessIgnored) {
  const char* base = "algorithm,bytes,p50_us\ntree,8,1\nring,64,1\n";
  const char* candidate = "algorithm,bytes,p50_us\ntree,8,1\ntree,64,1\n";
  EXPECT_THAT(compared(base, candidate).verdicts[0].note, HasSubstr("algorithm ring -> tree"));
  EXPECT_TRUE(compared(base, candidate).failed());
  EXPECT_EQ(compared(base, candidate, {.ignored = {KeyColumn::algorithm}}).rows(Verdict::same), 2);
  EXPECT_EQ(compared(base, "bytes,p50_us\n8,1\n64,1\n").rows(Verdict::same), 2);
}

TEST(Rails, AreNeverPooled) {
  const Comparison comparison =
      compared("domain,settings,p50_us\na,w=1,1\nb,w=1,9\n", "domain,settings,p50_us\na,w=2,9\nb,w=2,1\n");
  EXPECT_EQ(headline(comparison), "FAIL: 1 slower, 1 faster");
  EXPECT_EQ(describe(comparison.verdicts[0].key), "w=2 on a");
}

TEST(Rails, TheOnlyDomainMayHaveAnotherNameOrNone) {
  const char* candidate = "domain,settings,p50_us\nens5,w=1,1\nens5,w=8,5\n";
  const Comparison renamed = compared("domain,settings,p50_us\neth0,w=1,1\neth0,w=8,5\n", candidate);
  EXPECT_EQ(renamed.rows(Verdict::same), 2);
  EXPECT_EQ(renamed.verdicts[0].note, "domain eth0 -> ens5");
  EXPECT_EQ(compared("settings,p50_us\nw=1,1\nw=8,5\n", candidate).rows(Verdict::same), 2);
  const Comparison schemas = compared(sample("pingpong-schema1.csv"), sample("pingpong-schema2.json"));
  EXPECT_EQ(schemas.verdicts.size(), 2);
  EXPECT_EQ(schemas.rows(Verdict::missing), 0);
}

TEST(Rails, OneOfSeveralIsNotTakenForAnother) {
  const char* base = "domain,p50_us\na,1\nb,1\n";
  const char* candidate = "domain,p50_us\na,1\nc,1\n";
  const RowVerdict worst = compared(base, candidate).verdicts[0];
  EXPECT_EQ(worst.verdict, Verdict::missing);
  EXPECT_THAT(worst.note, HasSubstr("BASE has this row on a | b, and NEW on a | c"));
  EXPECT_EQ(compared(base, candidate, {.ignored = {KeyColumn::domain}}).rows(Verdict::same), 2);
  EXPECT_FAILS(UsageError, compared("schema,p50_us\n1,1\n", candidate),
               "on no recorded domain, and NEW on a | c");
}

TEST(Rails, RowsWithoutADomainJoinTheOnlyOneOfTheirSide) {
  const TempDir folder;
  write_file(folder / "rows.csv",
             "run_id,bytes,p50_us,domain\nr1,8,1,\nr1,64,1,\nr2,8,3,a\nr2,64,1,a\nr3,64,1,b\n");
  const ResultSet side = ResultSet::load(folder / "rows.csv");
  const auto row = [](const ResultSet::Entry& entry) {
    return fmt::format("{}: {}", describe(entry.first), entry.second.samples.size());
  };
  EXPECT_EQ(joined(side.measurements(), ", ", row), "64 B: 1, on a 8 B: 2, on a 64 B: 1, on b 64 B: 1");
}

TEST(Comparison, RowsOfOtherStreamsAreOtherRowsAndAnEmptyCellIsOneStream) {
  const char* old = "bytes,mb_per_s\n8,100\n";
  const Comparison more = compared(old, "bytes,streams,mb_per_s\n8,1,100\n8,4,10\n");
  EXPECT_EQ(more.rows(Verdict::same), 1);
  EXPECT_EQ(more.verdicts.size(), 2);
  const char* four = "bytes,streams,mb_per_s\n8,4,100\n";
  EXPECT_FAILS(UsageError, compared(old, four), "no row in common");
  EXPECT_EQ(compared(old, four, {.ignored = {KeyColumn::streams}}).verdicts[0].note, "streams 1 -> 4");
}

TEST(Comparison, TrafficIsJudgedByItsRateAndItsProbesByTheirMedian) {
  const auto metric_for = [](const char* variant) {
    const std::string side =
        fmt::format("benchmark,variant,bytes,p50_us,mb_per_s\ntraffic,{},8,1,1\n", variant);
    return compared(side, side).verdicts[0].metric->name;
  };
  EXPECT_EQ(metric_for("ring"), "mb_per_s");
  EXPECT_EQ(metric_for("ring latency loaded"), "p50_us");
}

/// A launch for each count of lost datagrams, all equally fast.
std::string launches_that_lose(std::initializer_list<int> counts) {
  std::string csv = "p50_us,transfers,lost\n";
  for (const int lost : counts) csv += fmt::format("5,{},{}\n", 1000 - lost, lost);
  return csv;
}

TEST(Comparison, NewDatagramLossFailsButItsNoiseDoesNot) {
  const std::string none = launches_that_lose({0, 0, 0, 0, 0});
  const std::string some = launches_that_lose({10, 30, 20, 50, 40});
  EXPECT_EQ(headline(compared(none, some)), "FAIL: 1 lossy");
  EXPECT_EQ(compared(none, some).verdicts[0].note, "datagrams lost: 0% in BASE, 3% in NEW");
  EXPECT_TRUE(compared(launches_that_lose({0}), launches_that_lose({1})).failed());
  EXPECT_TRUE(compared(some, launches_that_lose({100, 300, 200, 500, 400})).failed());
  EXPECT_FALSE(compared(some, launches_that_lose({15, 35, 25, 55, 45})).failed());
  EXPECT_TRUE(compared(launches_that_lose({0, 0}), launches_that_lose({200, 220})).failed());
  EXPECT_FALSE(compared(launches_that_lose({0, 0}), launches_that_lose({1, 2})).failed());
  EXPECT_EQ(headline(compared(some, none)), "PASS: 1 same");
  EXPECT_EQ(headline(compared(none, launches_that_lose({0, 0, 7, 0, 0}))), "PASS (inconclusive): 1 unclear");
}

TEST(Comparison, LaunchesThatChooseOtherMpiCollectivesAreNotPooled) {
  const auto rows_with = [](const char* variable) {
    const std::string side = fmt::format("p50_us,environment\n1,FI_X=1\n9,FI_X=1 {}\n", variable);
    return compared(side, side).verdicts.size();
  };
  for (const char* variable :
       {"OMPI_MCA_coll_tuned_allreduce_algorithm=4", "OMPI_MCA_coll=^han", "UCC_TLS=ucp",
        "HCOLL_ENABLE_SHARP=1", "I_MPI_ADJUST_ALLREDUCE=2", "MPIR_CVAR_BCAST_INTRA_ALGORITHM=binomial"}) {
    EXPECT_EQ(rows_with(variable), 2) << variable;
  }
  EXPECT_EQ(rows_with("FI_LOG_LEVEL=warn"), 1);
  EXPECT_EQ(
      compared("p50_us,environment\n1,UCC_TLS=ucp\n", "p50_us,environment\n2,UCC_TLS=shm\n").verdicts[0].note,
      "settings UCC_TLS=ucp -> UCC_TLS=shm");
}

TEST(Comparison, AlltoallSizesForEachPeerAreConverted) {
  const char* osu =
      "# OSU MPI All-to-All Personalized Exchange Latency Test v7.4\n# Size Avg Latency(us)\n8 1.00\n32 "
      "5.00\n";
  const CompareOptions options{.ignored = {KeyColumn::benchmark}};
  const Comparison converted =
      compared(osu, "benchmark,ranks,bytes,mean_us\nalltoall,4,32,1\nalltoall,4,128,5\n", options);
  EXPECT_EQ(converted.rows(Verdict::same), 2);
  EXPECT_THAT(converted.verdicts[0].note,
              HasSubstr("alltoall's size of 8 B for each peer is an input of 32 B"));
  EXPECT_THAT(compared(osu, "bytes,mean_us\n8,1\n32,5\n").verdicts[0].note, HasSubstr("not converted"));
}

TEST(Comparison, IntervalsAreLeftOutButAnApplicationsStepsAreNot) {
  const std::string header = "step,p50_us,objective\n";
  EXPECT_FALSE(compared(header + "1,1,\n2,1,\n,1,\n", header + "1,9,\n,1,\n").failed());
  EXPECT_EQ(compared(header + "1,1,5\n2,1,4\n", header + "1,1,5\n").rows(Verdict::missing), 1);
}

TEST(Comparison, ShowsDifferencesOfMachineAndRefusesStrangers) {
  EXPECT_THAT(remarks_on(compared("cpu,p50_us\nZen 3,1\n", "cpu,p50_us\nZen 4,1\n")),
              ::testing::Contains(HasSubstr("cpu: Zen 3 in BASE, Zen 4 in NEW")));
  EXPECT_FAILS(UsageError, compared(sample("osu.txt"), sample("imb.txt")), "no row in common");
}

}  // namespace
}  // namespace fabmark::test
