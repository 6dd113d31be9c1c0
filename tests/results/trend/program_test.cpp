#include <fmt/core.h>
#include <gmock/gmock.h>

#include <functional>
#include <nlohmann/json.hpp>

#include "support/process.hpp"

namespace fabmark::test {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

MATCHER_P2(EndsAs, status, text, "") {
  return arg.status == status && (arg.out + arg.err).find(text) != std::string::npos;
}

class TrendProgram : public ::testing::Test {
 protected:
  /// Writes nights.csv, with January's nights from the last to the first. `cells` may give several lines.
  void write_nights(std::string_view columns,
                    const std::function<std::vector<std::string>(int day)>& cells) const {
    std::string text = fmt::format("run_id,started_at,benchmark,bytes,{}\n", columns);
    for (int day = 31; day > 0; --day) {
      for (const std::string& line : cells(day))
        text += fmt::format("r{0},2026-01-{0:02}T02:00:00Z,bandwidth,64,{1}\n", day, line);
    }
    write_file(folder / "nights.csv", text);
  }

  void write_upgrade() const {
    write_nights("mb_per_s,libfabric_version,hosts,environment,label", [](int day) {
      return std::vector<std::string>{day < 16 ? "100,1.17,a b,FI_A=1 FI_B=1,old"
                                               : "80,1.18,a c,FI_A=1 FI_B=2,<script>\x1B"};
    });
  }

  Outcome in_folder(const std::string& command) const {
    return run(fmt::format("cd '{}' && {}", folder.path(), command));
  }
  Outcome trend(const std::string& arguments) const { return in_folder("fabmark-trend " + arguments); }

  TempDir folder;
};

TEST_F(TrendProgram, NamesTheRunAndWhatChangedWithIt) {
  write_upgrade();
  const Outcome outcome = trend("nights.csv");
  EXPECT_THAT(outcome, EndsAs(1, "FAIL: 1 change slower"));
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("Step at 2026-01-16 02:00, run r16"),
                                 HasSubstr("libfabric_version 1.17 -> 1.18"), HasSubstr("hosts b -> c"),
                                 HasSubstr("environment FI_B=1 -> FI_B=2"), HasSubstr("--accept r16"),
                                 Not(HasSubstr("\x1B"))));
  EXPECT_THAT(trend("nights.csv --accept r16 --accept r2"), EndsAs(0, "PASS: 1 change accepted"));
  EXPECT_THAT(trend("nights.csv --accept r2,2026-01-16"), EndsAs(0, "--accept r2: no change"));
  EXPECT_THAT(trend("nights.csv --threshold 30"), EndsAs(0, "PASS: no change"));
}

TEST_F(TrendProgram, WritesEveryFormat) {
  write_upgrade();
  const Outcome outcome = trend("nights.csv --json --junit t.xml --markdown t.md --html t.html");
  const auto changes = nlohmann::json::parse(outcome.out).at("changes");
  ASSERT_EQ(changes.size(), 1U);
  EXPECT_EQ(changes[0].at("benchmark"), "bandwidth");
  EXPECT_EQ(changes[0].at("bytes"), 64);
  EXPECT_EQ(changes[0].at("run_id"), "r16");
  EXPECT_EQ(changes[0].at("ratio"), 1.25);
  EXPECT_EQ(changes[0].at("after"), 80);
  EXPECT_THAT(read_file(folder / "t.xml"), HasSubstr("failures=\"1\""));
  EXPECT_THAT(read_file(folder / "t.md"), AllOf(HasSubstr("**slower**"), Not(HasSubstr("<script>"))));
  EXPECT_THAT(read_file(folder / "t.html"),
              AllOf(HasSubstr("<div class=\"rows\"><div class=\"slower\">"),
                    HasSubstr("class=\"change slower\""), Not(HasSubstr("<script>"))));
}

TEST_F(TrendProgram, NeverOverwritesResults) {
  write_upgrade();
  const std::string before = read_file(folder / "nights.csv");
  EXPECT_THAT(in_folder("cp nights.csv other.csv && fabmark-trend --json *.csv"), EndsAs(1, "\"changes\""));
  EXPECT_THAT(trend("--html nights.csv other.csv"), EndsAs(2, "holds results"));
  EXPECT_EQ(read_file(folder / "nights.csv"), before);
  EXPECT_THAT(in_folder("fabmark-trend nights.csv --json t.json; fabmark-trend --json t.json nights.csv"),
              EndsAs(1, "FAIL"));
}

TEST_F(TrendProgram, FollowsEachRailThroughAChangeOfSettings) {
  write_nights("domain,settings,mb_per_s", [](int day) {
    return day < 16 ? std::vector<std::string>{"a,window=64,100", "b,window=64,50"}
                    : std::vector<std::string>{"a,window=8,100", "b,window=8,25"};
  });
  EXPECT_THAT(trend("nights.csv").out,
              AllOf(HasSubstr("# 2 rows"), HasSubstr("on b 64 B"), Not(HasSubstr("on a")),
                    HasSubstr("settings window=64 -> window=8")));
}

TEST_F(TrendProgram, JoinsRowsThatTakeTurnsOnlyIfAsked) {
  write_nights("provider,mb_per_s",
               [](int day) { return std::vector<std::string>{day % 2 == 0 ? "tcp,10" : "verbs,100"}; });
  EXPECT_THAT(trend("nights.csv"), EndsAs(0, "# 2 rows"));
  EXPECT_THAT(trend("nights.csv --ignore provider"), EndsAs(0, "# 1 row "));
}

TEST_F(TrendProgram, FailsForWrongDataOfTheLatestNightOnly) {
  for (const int bad_day : {31, 30}) {
    write_nights("mb_per_s,wrong",
                 [&](int day) { return std::vector<std::string>{day == bad_day ? "100,7" : "100,0"}; });
    EXPECT_EQ(trend("nights.csv").status, bad_day == 31 ? 1 : 0);
  }
}

TEST_F(TrendProgram, IsInconclusiveIfARowHasStopped) {
  write_nights("variant,mb_per_s", [](int day) {
    return std::vector<std::string>{"a,100", day < 29 ? "b,100" : "b,"};
  });
  EXPECT_THAT(trend("nights.csv"), EndsAs(0, "no figures for 'bandwidth b 64 B'"));
  EXPECT_THAT(trend("nights.csv --strict"), EndsAs(4, "PASS (inconclusive)"));
}

TEST_F(TrendProgram, NamesANightThatIsFarWorse) {
  write_nights("mb_per_s", [](int day) { return std::vector<std::string>{day < 31 ? "100" : "10"}; });
  EXPECT_THAT(trend("nights.csv"),
              EndsAs(0, "run r31, is far outside the history of 'bandwidth 64 B': ratio 10.00"));
  EXPECT_THAT(trend("nights.csv --strict"), EndsAs(4, "PASS (inconclusive): the latest night is far worse"));
  const auto json = nlohmann::json::parse(trend("nights.csv --json").out);
  EXPECT_EQ(json.at("inconclusive"), true);
  EXPECT_EQ(json.at("doubts").at(0).at("kind"), "far-night");
  EXPECT_THAT(json.at("remarks").dump(), HasSubstr("r31"));
}

TEST_F(TrendProgram, NamesChangedLibrariesAndCaveats) {
  write_nights("schema,mb_per_s,libraries,caveats", [](int day) {
    return std::vector<std::string>{day < 16 ? "3,100,/a/libfabric.so /libmpi.so,"
                                             : "3,80,/b/libfabric.so /libmpi.so,fallback"};
  });
  EXPECT_THAT(trend("nights.csv").out,
              AllOf(HasSubstr("libraries /a/libfabric.so -> /b/libfabric.so\n"),
                    HasSubstr("caveats none -> fallback"), HasSubstr("has the caveat 'fallback'")));
}

TEST_F(TrendProgram, FailsIfMoreDatagramsAreLost) {
  write_nights("mb_per_s,transfers,lost",
               [](int day) { return std::vector<std::string>{day < 16 ? "100,1000,0" : "100,980,20"}; });
  EXPECT_THAT(trend("nights.csv"), EndsAs(1, "bandwidth loss 64 B  lost_percent   0.010  2.000"));
}

TEST_F(TrendProgram, DatesOtherToolsLogsByTheirNamesOrTimes) {
  for (int day = 1; day <= 20; ++day) {
    write_file(
        folder / fmt::format("osu-2026-01-{:02}.log", day),
        fmt::format("# OSU MPI Latency Test v7.4\n# Size Avg Latency(us)\n8 {}.00\n", day < 11 ? 2 : 3));
  }
  EXPECT_THAT(trend("."), EndsAs(1, "Step at 2026-01-11"));
  EXPECT_THAT(in_folder("sed s/2.00/2.01/ osu-2026-01-01.log >undated.log && fabmark-trend ."),
              EndsAs(2, "undated.log"));
  EXPECT_THAT(in_folder("for day in $(seq -w 20); do touch -d 2025-06-$day osu-2026-01-$day.log; done; "
                        "touch -d 2025-05-05T05:05Z undated.log && fabmark-trend . --mtime"),
              EndsAs(1, "from 2025-05-05 05:05"));
}

TEST_F(TrendProgram, NamesTheCauseOfBadInput) {
  write_file(folder / "bad.csv", "bytes,p50_us,started_at\n8,1.5,01/02/2026\n");
  EXPECT_THAT(trend("bad.csv"), EndsAs(2, "bad.csv:2: started_at: '01/02/2026'"));
  EXPECT_THAT(trend(""), EndsAs(2, "at least one file"));
  write_upgrade();
  EXPECT_THAT(trend("nights.csv --metric p99"), EndsAs(2, "no row has p99_us"));
}

}  // namespace
}  // namespace fabmark::test
