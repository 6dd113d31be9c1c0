#include <fmt/core.h>
#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include <csignal>
#include <filesystem>
#include <tuple>

#include "support/process.hpp"
#include "util/text.hpp"

namespace fabmark::test {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;

class Accept : public ::testing::Test {
 protected:
  Accept() {
    write_file(folder / "rows.csv",
               "benchmark,backend,bytes,p50_us,bus_mb_per_s,wrong,hosts\n"
               "allreduce,hybrid,8,5,1.5,0,a b\n"
               "allreduce,hybrid,16777216,900,120,0,a b\n"
               "allreduce,mpi,16777216,1100,100,0,a b\n");
    write_file(folder / "wrong.csv", "benchmark,bytes,p50_us,wrong\nalltoall,8,1,3\n");
  }

  std::string in_folder(const std::string& arguments) const {
    return fmt::format("cd '{}' && TMPDIR=. exec fabmark-accept {}", folder.path(), arguments);
  }

  /// Saves `limits` as l.toml, which is the first argument.
  Outcome accept(const std::string& limits, const std::string& arguments = "rows.csv") const {
    write_file(folder / "l.toml", limits);
    return run(in_folder("l.toml " + arguments));
  }

  /// Three nodes on two rails. Links have 100 MB/s, or 75 and `note` if "FROM TO RAIL" holds the text `slow`.
  void write_links(const std::string& slow, const std::string& note = "") const {
    std::string csv = "benchmark,variant,domain,mb_per_s,note\n";
    for (const char* rail : {"ib0", "ib1"}) {
      for (const char* ends : {"n1 -> n2", "n1 -> n3", "n2 -> n1", "n2 -> n3", "n3 -> n1", "n3 -> n2"}) {
        const bool is_slow = text_after(fmt::format("{} {}", ends, rail), slow).has_value();
        csv += fmt::format("links,bandwidth {},{},{}\n", ends, rail, is_slow ? "75," + note : "100,");
      }
    }
    write_file(folder / "links.csv", csv);
  }

  TempDir folder;
};

MATCHER_P2(Gives, status, pattern, "") {
  return arg.status == status && ::testing::Value(arg.out + arg.err, ContainsRegex(pattern));
}

const std::string shipped_file = FABMARK_SOURCE_DIR "/examples/cluster.toml";
const std::string large = "[[check]]\nname = 'large'\nwhere = { benchmark = 'allreduce', bytes = '16M' }\n";

TEST_F(Accept, EveryMatchingRowMustHoldAndTheWorstIsShown) {
  EXPECT_THAT(accept(large + "min = { bus_mb_per_s = 100 }"),
              Gives(0, "PASS +large +allreduce mpi 16m +bus_mb_per_s +100.0 +>= 100.0 +a b\n"));
  EXPECT_THAT(accept(large + "min = { bus_mb_per_s = 110 }"),
              Gives(1, "FAIL +large +allreduce mpi 16m .* a b +bus_mb_per_s missed by 1 of 2 rows"));
  EXPECT_THAT(accept(large + "min = { bus_mb_per_s = 10 }\nmax = { p50_us = 800, wrong = 0 }"),
              Gives(1, "p50_us +1100 +<= 800.0 .* 2 of 2 rows"));
  EXPECT_THAT(accept(large + "min = { bus_mb_per_s = 100.001 }"), Gives(1, " 100 +>= 100.001"));
  EXPECT_THAT(accept(large + "max = { p99_us = 1e9 }"), Gives(1, "no p99_us in allreduce hybrid 16m"));
}

TEST_F(Accept, WhereTakesListsPatternsAndEmptyCells) {
  const auto where = [&](const std::string& conditions) {
    return accept("[[check]]\nmax = { p50_us = 1 }\nwhere = {" + conditions + "}");
  };
  EXPECT_THAT(where("bytes = [8, '16MiB'], backend = 'hy*'"), Gives(1, "2 of 2 rows"));
  EXPECT_THAT(where("step = '', variant = '', streams = 1"), Gives(1, "3 of 3 rows"));
  EXPECT_THAT(where("bytes = '16M', backend = 'fabric'"),
              Gives(1, "no row matches: backend is 'hybrid' or 'mpi', not 'fabric'"));
}

TEST_F(Accept, EachRowGoesOnceToEveryCheckThatItMeets) {
  const std::vector<std::pair<std::string, int>> cases{{"", 3},
                                                       {"backend = 'hybrid'", 2},
                                                       {"backend = 'hybrid'", 2},
                                                       {"backend = 'hybrid', bytes = 8", 1},
                                                       {"bytes = 8, backend = 'hybrid'", 1},
                                                       {"backend = ['hybrid', 'h*', '*i*', 'hybrid']", 3},
                                                       {"backend = '*'", 3},
                                                       {"backend = 'h*ri*'", 2},
                                                       {"backend = '[lm]p*'", 1},
                                                       {"backend = 'ybr*'", 0},
                                                       {"backend = 'ybr'", 0},
                                                       {"backend = 'mpi', bytes = 8", 0}};
  const std::string limits = joined(cases, "", [](const auto& each) {
    return fmt::format("[[check]]\nmax.p50_us = 2000\nwhere = {{ {} }}\n", each.first);
  });
  const nlohmann::json checks = nlohmann::json::parse(accept(limits, "rows.csv --json").out).at("checks");
  for (std::size_t i = 0; i < cases.size(); ++i)
    EXPECT_EQ(checks.at(i).at("rows"), cases[i].second) << cases[i].first;
  EXPECT_EQ(checks.back().at("notes").at(0), "no row matches: bytes is '16777216', not '8'");
}

TEST_F(Accept, WrongDataFailsWhetherOrNotACheckMatchesIt) {
  EXPECT_THAT(accept("[[check]]\nmax = { p50_us = 9 }", "wrong.csv"), Gives(1, "wrong data in alltoall 8 B"));
  EXPECT_THAT(accept(large + "max = { p50_us = 2000 }", "rows.csv wrong.csv"),
              Gives(1, "PASS +large.*FAIL +rows that no check matches +alltoall"));
}

TEST_F(Accept, JudgesOtherToolsOutput) {
  EXPECT_THAT(accept("[[check]]\nwhere = { bytes = 1024 }\nmin = { mb_per_s = 3000 }",
                     FABMARK_SOURCE_DIR "/tests/results/data/osu.txt"),
              Gives(1, "FAIL +check 1 +OSU[^\n]* 1k +mb_per_s +2048 +>= 3000"));
}

TEST_F(Accept, VariablesGiveCommandsAndSharesOfARate) {
  const std::string limits =
      "[variables]\nfile = 'rows.csv'\n" + large +
      "run = \"{{tool}} '{{print}}' {{ file }}\"\nmin = { bus_mb_per_s = '80% of {{speed}}' }";
  const std::string program = "--set 'print={print}' --set tool=awk ";
  EXPECT_THAT(accept(limits, program + "--set speed=1G"), Gives(0, ">= 100.0"));
  EXPECT_THAT(accept(limits, "--set 'speed=200 MB/s' rows.csv"), Gives(1, ">= 160.0"));
  EXPECT_THAT(accept(limits, program + "--set speed=100"), Gives(2, "l.toml:7: '100' needs a unit"));
  EXPECT_THAT(accept(limits, "--set speed=1G"), Gives(2, "l.toml:6: .*give --set tool=VALUE"));
  EXPECT_THAT(accept(limits, program + "--set speed=1G --set fiel=x"), Gives(2, "no variable 'fiel'"));
}

TEST_F(Accept, AMistakeNamesItsLineBeforeAnythingRuns) {
  for (const auto& [mistake, message] : std::initializer_list<std::pair<const char*, const char*>>{
           {"min = { bus_mb_per_sec = 1 }",
            ":6: unknown column 'bus_mb_per_sec'; did you mean 'bus_mb_per_s'"},
           {"where = { size = 1 }", ":6: unknown column 'size'"},
           {"where = { bytes = '1X' }", ":6: '1X' is not a size"},
           {"where = { ranks = 'four' }", ":6: ranks: 'four' is not a number"},
           {"where = { bytes = [] }", ":6: the list for bytes is empty"},
           {"minimum = { p50_us = 1 }", ":6: unknown key 'minimum'"},
           {"min = 5", ":6: min must be a table"},
           {"min = { hosts = 1 }", ":6: hosts holds text"},
           {"max = { p50_us = nan }", ":6: nan is no limit"},
           {"max = { p50_us = true }", ":6: expected a number"},
           {"max = { p50_us = '5 ms' }", ":6: '5 ms' is not a number"},
           {"min = { p50_us = 2 }\nmax = { p50_us = 1 }", ":7: the max of p50_us is below its min"},
           {"name = 'check 1'", ":6: another check has the name"},
           {"timeout = 5", ":6: a timeout needs a run"},
           {"run = 'true'", ":5: the check 'check 2' has no min or max"},
           {"max = { p50_us = 1", ":6: not valid TOML"},
           {"[[checks]]", ":6: unknown key 'checks'"}}) {
    EXPECT_THAT(
        accept(fmt::format("[[check]]\nrun = 'touch ran'\nmax.p50_us = 1\n\n[[check]]\n{}", mistake), ""),
        Gives(2, std::string("l.toml") + message));
  }
  EXPECT_THAT(accept("[[check]]\nrun = 'touch ran'\nmax.p50_us = 1", "--html absent/page"),
              Gives(2, "--html"));
  EXPECT_FALSE(std::filesystem::exists(folder / "ran"));
  EXPECT_THAT(accept(""), Gives(2, "expected checks"));
  EXPECT_THAT(accept(large + "max.p50_us = 1", ""), Gives(2, ":1: the first check has no run"));
  EXPECT_THAT(accept(large + "max.p50_us = 1", "rows.csv --html l.toml"), Gives(2, "also an input"));
}

TEST_F(Accept, ReadsALimitsFileSavedOnWindows) {
  std::string utf16 = "\xFF\xFE";
  for (const char c : replaced(large + "max.p50_us = 2000\n", {{"\n", "\r\n"}})) utf16 += {c, '\0'};
  EXPECT_THAT(accept(utf16), Gives(0, "PASS +large"));
}

TEST_F(Accept, AFailedCommandFailsItsCheckAndTheOthersStillRun) {
  std::string limits;
  for (const char* keys :
       {"run = '(echo fabmark-x: no card; echo oops) >&2; exit 3'", "", "run = 'sleep 60'\ntimeout = 0.1",
        "run = 'echo hello'", "run = 'cat rows.csv; exit 1'", "", "run = 'cat rows.csv'"})
    limits += fmt::format("[[check]]\n{}\nmax.p50_us = 2000\n", keys);
  const Outcome outcome = accept(limits, "--out kept");
  for (const char* line :
       {"FAIL +check 1[^\n]*status 3: fabmark-x: no card", "FAIL +check 2[^\n]*exited with status 3",
        "FAIL +check 3[^\n]*timed out after 0.1 s", "FAIL +check 4[^\n]*no usable results",
        "FAIL +check 5[^\n]*exited with status 1", "PASS +check 6", "PASS +check 7", "\n  oops",
        "7/7. check 7: cat rows.csv"})
    EXPECT_THAT(outcome, Gives(1, line));
  EXPECT_EQ(read_file(folder / "kept/07-check-7.txt"), read_file(folder / "rows.csv"));
  EXPECT_EQ(read_file(folder / "kept/04-check-4.txt.err"), "hello\n");
  EXPECT_EQ(accept(limits, "kept").out, outcome.out);
  EXPECT_THAT(accept(limits, "--out kept"), Gives(2, "holds earlier results"));
}

TEST_F(Accept, AKeptFailureFailsAgainUnderAnyLimits) {
  const std::string other_limits = "[[check]]\nname = 'other'\nmax.p50_us = 2000";
  for (const auto& [end, failure] : {std::pair{"exit 3'", "exited with status 3"},
                                     {"sleep 60'\ntimeout = 0.2", "timed out"},
                                     {"yes >&2'", "printing more than"}}) {
    const std::string limits = fmt::format("[[check]]\nmax.p50_us = 2000\nrun = 'cat rows.csv; {}", end);
    run(fmt::format("cd '{}' && rm -rf kept copy", folder.path()));
    EXPECT_THAT(accept(limits, "--out kept"), Gives(1, failure));
    run(fmt::format("cd '{}' && mkdir copy && cp kept/* copy", folder.path()));
    EXPECT_THAT(accept(limits, "copy"), Gives(1, fmt::format("FAIL +check 1[^\n]*{}", failure)));
    EXPECT_THAT(accept(other_limits, "copy"),
                Gives(1, fmt::format("FAIL +copy/01-check-1[^\n]*{}", failure)));
    EXPECT_THAT(run(in_folder("copy --write-limits -")), Gives(1, failure));
  }
  EXPECT_THAT(accept(other_limits, "copy/*.txt"), Gives(1, "PASS +other.*printing more than"));
}

TEST_F(Accept, AKeptOutputIsJudgedByTheChecksOfItsCommandOnly) {
  write_file(folder / "fast.csv", "benchmark,p50_us\npingpong,1\n");
  const std::string limits =
      "[[check]]\nrun = 'cat fast.csv'\nmax.p50_us = 2\n"
      "[[check]]\nrun = 'cat rows.csv'\nmax.p50_us = 2000\n"
      "[[check]]\nwhere.benchmark = 'pingpong'\nmax.p50_us = 2\n";
  const Outcome outcome = accept(limits, "--out kept");
  EXPECT_THAT(outcome, Gives(1, "PASS +check 1.*PASS +check 2.*FAIL +check 3"));
  EXPECT_EQ(accept(limits, "kept").out, outcome.out);
  EXPECT_THAT(accept("[[check]]\nname = 'all'\nmax.p50_us = 0", "kept"), Gives(1, "4 of 4 rows"));
}

TEST_F(Accept, JudgesTheFolderAndLimitsOfAnEarlierVersion) {
  std::filesystem::copy(FABMARK_SOURCE_DIR "/tests/results/accept/version-0.1", folder.path(),
                        std::filesystem::copy_options::recursive);
  const std::string settings = " kept --set size=1M --set link_speed=";
  for (const std::string& limits : {std::string("cluster.toml"), shipped_file}) {
    EXPECT_THAT(run(in_folder(limits + settings + "100M")), Gives(0, "PASS: 11 of 11 checks passed\n"));
    EXPECT_THAT(run(in_folder(limits + settings + "5G")), Gives(1, "FAIL +alltoall.*FAIL: 1 of 11"));
  }
  // That version left no other record of a failure than this name for output without results.
  write_file(folder / "kept/12-added.txt.err", "");
  EXPECT_THAT(run(in_folder("cluster.toml" + settings + "100M")),
              Gives(1, "12-added[^\n]*no usable results"));
}

TEST_F(Accept, RowsThatDidNotMeasureTheFabricFailUnlessThatIsAllowed) {
  const auto judged = [&](const char* cells, const std::string& allow = "[]") {
    write_file(
        folder / "links.csv",
        fmt::format("benchmark,variant,mb_per_s,nodes,provider,note\nlinks,bandwidth a -> b,9,{}\n", cells));
    return accept("[[check]]\nmin.mb_per_s = 5\nallow = " + allow, "links.csv");
  };
  for (const auto& [cells, flaw, cause] :
       {std::tuple{"1,net,", "'one-node'", "on one node"},
        {"2,tcp;ofi_rxm,passed over verbs;ofi_rxm on mlx5_0: no memory", "'fallback'", "fell back to tcp"},
        {"2,net,passed over mlx5_0: it is down", "['one-node', 'fallback']", "fell back to net"},
        {"2,verbs;ofi_rxm,passed over verbs;ofi_rxm on mlx5_1: no memory", "'failed-rail'",
         "a rail failed"}}) {
    EXPECT_THAT(judged(cells), Gives(1, cause));
    EXPECT_THAT(run(in_folder("links.csv --write-limits -")), Gives(1, cause));
    EXPECT_THAT(judged(cells, flaw), Gives(0, "PASS: "));
    const std::string written = run(in_folder("l.toml links.csv --write-limits -")).out;
    EXPECT_THAT(accept(written, "links.csv"), Gives(0, "PASS: "));
  }
  for (const char* cells :
       {"2,net,", "2,net,passed over net on docker0: timed out", "2,net,passed over shm: no atomics",
        "2,tcp;ofi_rxm,passed over net: b does not offer it"})
    EXPECT_THAT(judged(cells), Gives(0, "PASS: ")) << cells;
  EXPECT_THAT(judged("2,net,", "'tcp'"), Gives(2, "l.toml:3: 'tcp' is not one of one-node"));
}

TEST_F(Accept, TheShippedFilePassesNoCheckOnOneNode) {
  std::string csv =
      "benchmark,variant,backend,bytes,nodes,p50_us,mb_per_s,bus_mb_per_s,min_stream_mb_per_s\n";
  for (const char* row :
       {"links,bandwidth a -> b,,8", "links,latency a -> b,,8", "traffic,ring,,8", "traffic,bisection,,8",
        "traffic,incast,,8", "allreduce,,hybrid,8", "allgather,,hybrid,8", "reduce-scatter,,hybrid,8",
        "broadcast,,hybrid,8", "alltoall,,hybrid,8"})
    csv += fmt::format("{},NODES,1,99,99,99\n", row);
  for (const auto& [nodes, status, headline] :
       {std::tuple{"1", 1, "FAIL: 11 of 11"}, {"2", 0, "PASS: 11 of 11"}}) {
    write_file(folder / "all.csv", replaced(csv, {{"NODES", nodes}}));
    EXPECT_THAT(run(in_folder(shipped_file + " all.csv --set link_speed=1M --set size=8")),
                Gives(status, headline));
  }
}

TEST_F(Accept, EveryFormatCarriesTheCaveatsOfAllRows) {
  write_file(folder / "shared.csv",
             "benchmark,p50_us,note\nbarrier,1,more ranks than cores: timings are not meaningful\n");
  const Outcome outcome =
      accept("[[check]]\nmax.p50_us = 2000", "rows.csv shared.csv --junit x --markdown m --html h --json j");
  EXPECT_THAT(outcome, Gives(0, "PASS +check 1[^\n]*caveats: oversubscribed"));
  for (const char* file : {"x", "m", "h", "j"})
    EXPECT_THAT(read_file(folder / file), HasSubstr("caveats: oversubscribed")) << file;
}

TEST_F(Accept, ASignalEndsTheCommand) {
  write_file(folder / "l.toml", large + "run = 'echo $$ >pid; exec sleep 60'\nmax.p50_us = 1");
  Process process(in_folder("l.toml"));
  ASSERT_TRUE(eventually([&] { return read_file(folder / "pid").ends_with('\n'); }));
  process.signal(SIGTERM);
  EXPECT_THAT(process.wait(), Gives(128 + SIGTERM, "the check 'large'"));
  EXPECT_FALSE(std::filesystem::exists("/proc/" + std::string(trim(read_file(folder / "pid")))));
  EXPECT_THAT(run(in_folder("l.toml fabmark-accept-*")), Gives(1, "FAIL +large[^\n]*was interrupted"));
}

TEST_F(Accept, NamesTheCauseOfSlowLinks) {
  const std::string limits = "[[check]]\nmin.mb_per_s = 85";
  write_links("n3", "slow node n3; best of 5");
  EXPECT_THAT(accept(limits, "links.csv"), Gives(1, " n1 n3 +slow node n3; mb_per_s missed by 8 of 12 rows"));
  write_links("ib1");
  EXPECT_THAT(accept(limits, "links.csv"), Gives(1, " n1 n2 +every link is slow on ib1; mb"));
  write_links("ib");
  EXPECT_THAT(accept(limits, "links.csv"), Gives(1, "every link is slow, on every rail"));
  EXPECT_THAT(accept("[[check]]\nmax.p99_us = 1", "links.csv").out, Not(HasSubstr("is slow")));
  write_links("ib0", "passed over ib2: n2 lacks it");
  EXPECT_THAT(accept("[[check]]\nmin.mb_per_s = 5", "links.csv"), Gives(0, "passed over ib2: n2 lacks it"));
  EXPECT_THAT(accept("[[check]]\nmin.mb_per_s = 5\nforbid.note = '*lacks it*'", "links.csv"),
              Gives(1, "forbidden note: 'passed over ib2"));
}

TEST_F(Accept, WritesEveryFormatAndKeepsTextAsText) {
  const std::string limits =
      "[[check]]\nname = \"<b>|\\u001B\"\nmax.p50_us = 1000\n" + large + "min.bus_mb_per_s = 50";
  const Outcome outcome = accept(limits, "rows.csv --junit x --markdown m --html h --json");
  EXPECT_EQ(outcome.status, 1);
  const nlohmann::json json = nlohmann::json::parse(outcome.out);
  EXPECT_EQ(json.at("passed"), false);
  EXPECT_EQ(json.at("checks").at(1).at("passed"), true);
  const nlohmann::json& limit = json.at("checks").at(0).at("limits").at(0);
  EXPECT_EQ(limit.at("max"), 1000);
  EXPECT_EQ(limit.at("figure"), 1100);
  EXPECT_EQ(limit.at("hosts"), nlohmann::json({"a", "b"}));
  EXPECT_EQ(limit.at("worst_row").at("backend"), "mpi");
  EXPECT_THAT(read_file(folder / "x"),
              AllOf(HasSubstr(R"(tests="2" failures="1")"), HasSubstr("figure 1100")));
  EXPECT_THAT(read_file(folder / "m"), HasSubstr("| **FAIL** | &lt;b&gt;\\|"));
  EXPECT_THAT(read_file(folder / "h"),
              AllOf(HasSubstr("FAIL: 1 of 2"), HasSubstr("p50_us at most"), HasSubstr("at least 50")));
  for (const char* file : {"x", "m", "h"})
    EXPECT_THAT(read_file(folder / file), AllOf(Not(HasSubstr("<b>|")), Not(HasSubstr("\x1B")))) << file;
  for (const char* arguments : {"--json l.toml rows.csv", "l.toml --json rows.csv"})
    EXPECT_THAT(run(in_folder(arguments)), Gives(1, "\"checks\": "));
}

TEST_F(Accept, WritesLimitsThatAGoodRunPassesAndASlowerOneMisses) {
  write_links("n3");
  ASSERT_EQ(run(in_folder("rows.csv links.csv --write-limits new.toml --margin 20%")).status, 0);
  const std::string limits = read_file(folder / "new.toml");
  EXPECT_THAT(limits,
              AllOf(HasSubstr("backend = \"mpi\", bytes = \"16m\" }\nmax = { p50_us = 1320 }"),
                    HasSubstr("variant = \"bandwidth *\", domain = \"ib1\" }\nmin = { mb_per_s = 60 }")));
  EXPECT_THAT(accept(limits, "rows.csv links.csv"), Gives(0, "5 of 5"));
  write_file(folder / "slower.csv", replaced(read_file(folder / "rows.csv"), {{"1100", "1321"}}));
  EXPECT_THAT(accept(limits, "slower.csv links.csv"), Gives(1, "FAIL: 1 of 5"));

  const std::string others =
      fmt::format("{0}/fabtests.txt {0}/schema1.json", FABMARK_SOURCE_DIR "/tests/results/data");
  EXPECT_THAT(accept(run(in_folder(others + " --write-limits - --margin 0")).out, others),
              Gives(0, "PASS: "));

  EXPECT_THAT(run(in_folder("wrong.csv --write-limits new.toml")), Gives(1, "wrong data in alltoall"));
  EXPECT_EQ(read_file(folder / "new.toml"), limits);
}

TEST_F(Accept, TheSheetNamesTheCauseAndWhatFollowsFromIt) {
  write_links("n3 ->", "slow node n3");
  const std::string limits =
      "[[check]]\nname = 'links'\nwhere.benchmark = 'links'\nmin.mb_per_s = '85% of 800M'\n"
      "[[check]]\nname = 'sums'\nwhere = { backend = 'hybrid', bytes = '16M' }\nmin.bus_mb_per_s = '1200M'\n"
      "[[check]]\nname = 'far too slow'\nwhere.backend = 'mpi'\nmin.bus_mb_per_s = '100G'\n";
  const std::string cause =
      "n3 sends at 75% of its peers&#39; speed, and 1 other failure follows from that. That does not explain "
      "1 further failure.";
  EXPECT_THAT(accept(limits, "links.csv rows.csv --html page --title 'Rack 7'"), Gives(1, "n3 sends at 75%"));
  const std::string page = replaced(read_file(folder / "page"), {{"&apos;", "&#39;"}, {"'", "&#39;"}});
  const std::string sheet = page.substr(page.find("<h1>"), page.find("</section>") - page.find("<h1>"));
  for (const std::string part :
       {"Rack 7", "5 nodes (a to n3); bought as 800 Mbit/s", "FAIL: 3 of 3", cause.c_str(), "class=\"heat\"",
        "sums: 960 Mbit/s (at least 1.20 Gbit/s)</span><b>80% FAIL", "switch port of n3"})
    EXPECT_THAT(sheet, HasSubstr(part));

  write_links("->");
  EXPECT_THAT(accept(limits, "links.csv rows.csv"),
              Gives(1, "Every link misses its limit, the worst with 600 Mbit/s against 680 Mbit/s"));
}

TEST_F(Accept, WritesNewLimitsForTheChecksOfAFile) {
  const std::string limits =
      large +
      "run = '{{tool}} rows.csv'\nmin.bus_mb_per_s = '{{speed}}'\nmax.p50_us = 1\nforbid.lost = [1, 2]";
  const Outcome written = accept(limits, "--set tool=cat --set speed=1T --write-limits -");
  EXPECT_THAT(written.out,
              HasSubstr("forbid = { lost = [1, 2] }\nmin = { bus_mb_per_s = 90 }\nmax = { p50_us = 1210 }"));
  EXPECT_THAT(accept(written.out, ""), Gives(0, "1 of 1"));
  EXPECT_THAT(accept(written.out, "--set tool=false --write-limits -"), Gives(1, "not a good run"));
}

}  // namespace
}  // namespace fabmark::test
