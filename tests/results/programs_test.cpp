#include <fmt/core.h>

#include <csignal>
#include <filesystem>
#include <set>

#include "results/document/escape.hpp"
#include "results/fixtures.hpp"
#include "results/schema/samples_file.hpp"
#include "support/process.hpp"

namespace fabmark::test {
namespace {

using namespace results;

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

/// A folder with base.csv, and new.csv in which one of two rows takes twice as long.
class GatePrograms : public ::testing::Test {
 protected:
  GatePrograms() {
    const std::string start = "benchmark,label,backend,bytes,p50_us,mb_per_s\n";
    write_file(folder / "base.csv", start + "a<b>|c,old,mpi,8,1,8\na<b>|c,old,mpi,64,2,32\n");
    write_file(folder / "new.csv",
               start + "a<b>|c,<script>\x1B\xFF,mpi,8,1,8\na<b>|c,<script>\x1B\xFF,mpi,64,4,16\n");
  }

  Outcome in_folder(const std::string& command) const {
    return run(fmt::format("cd '{}' && {}", folder.path(), command));
  }

  TempDir folder;
};

MATCHER_P2(Ends, status, text, "") {
  return arg.status == status && (arg.out + arg.err).find(text) != std::string::npos;
}

TEST_F(GatePrograms, AbShowsTheRunningRatioAndCanJudgeWallTime) {
  EXPECT_THAT(in_folder("TMPDIR=. fabmark-ab 'cat base.csv' 'cat new.csv' --pairs 2").err,
              HasSubstr("pair 2 of 2, ratio 1.414 (worst row 2.000)"));
  const Outcome outcome =
      in_folder("fabmark-ab --wall-time 'echo any text' 'sleep 0.05' --pairs 1 --out timed");
  EXPECT_THAT(outcome.out, HasSubstr("wall-time  elapsed_us")) << outcome;
  EXPECT_GE(parse_csv(read_file(folder / "timed/new/pair-001.txt")).at(0).number("elapsed_us"), 50'000);
  EXPECT_THAT(in_folder("TMPDIR=. fabmark-ab --wall-time true false"), Ends(2, "exited with status 1"));
}

TEST_F(GatePrograms, CompareExitsByItsVerdict) {
  EXPECT_THAT(in_folder("fabmark-compare base.csv new.csv --threshold 5"), Ends(1, "FAIL: 1 slower, 1 same"));
  EXPECT_THAT(in_folder("fabmark-compare base.csv new.csv"),
              Ends(4, "--threshold PERCENT.\nINCONCLUSIVE: 1 unclear, 1 same"));
  EXPECT_THAT(in_folder("TMPDIR=. fabmark-ab 'cat base.csv' 'cat new.csv' --budget 0.001"),
              Ends(4, "INCONCLUSIVE"));
  EXPECT_THAT(in_folder("fabmark-compare base.csv new.csv --threshold 150%"), Ends(0, "2 same"));
  EXPECT_THAT(in_folder("fabmark-compare new.csv base.csv --strict"), Ends(4, "Too few launches"));
  EXPECT_THAT(in_folder("fabmark-compare base.csv absent.csv"), Ends(2, "cannot read 'absent.csv'"));
  EXPECT_THAT(in_folder("fabmark-compare base.csv"), Ends(2, "expected two arguments"));
  EXPECT_THAT(in_folder("fabmark-compare base.csv new.csv --metric speed"), Ends(2, "--metric"));
  EXPECT_THAT(in_folder("fabmark-compare base.csv new.csv --json new.csv"), Ends(2, "also an input"));
  EXPECT_THAT(in_folder("fabmark-compare base.csv new.csv --json --junit"), Ends(2, "only one of"));
}

TEST_F(GatePrograms, FormatsGoToAFileOrToStandardOutput) {
  const Outcome outcome =
      in_folder("fabmark-compare --threshold 5 base.csv new.csv --markdown md --junit xml --json json");
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("verdict"), Not(HasSubstr("\x1B"))));
  EXPECT_THAT(read_file(folder / "md"),
              AllOf(HasSubstr("| **slower** | a&lt;b&gt;\\|c 64 B |"), Not(HasSubstr("<script"))));
  EXPECT_THAT(read_file(folder / "xml"),
              AllOf(HasSubstr("tests=\"2\" failures=\"1\""), Not(HasSubstr("<script"))));
  EXPECT_THAT(read_file(folder / "json"),
              AllOf(StartsWith("{\"passed\": false"), HasSubstr("\"ratio\": 2,")));
  for (const char* arguments :
       {"base.csv new.csv --json", "--json base.csv new.csv", "--json - base.csv new.csv"}) {
    EXPECT_EQ(in_folder(fmt::format("fabmark-compare --threshold 5 {}", arguments)).out,
              read_file(folder / "json"));
  }
}

TEST_F(GatePrograms, AbRunsPairsInRandomOrderAndKeepsThem) {
  const Outcome outcome = in_folder(
      "fabmark-ab 'printf b >>order; cat base.csv' 'printf n >>order; cat new.csv' --pairs 40 --out kept");
  EXPECT_THAT(outcome, Ends(1, "40 pairs"));
  EXPECT_THAT(outcome.err, HasSubstr("pair 40 of 40"));
  std::set<std::string> orders;
  const std::string order = read_file(folder / "order");
  for (std::size_t i = 0; i < order.size(); i += 2) orders.insert(order.substr(i, 2));
  EXPECT_THAT(orders, ::testing::ElementsAre("bn", "nb"));
  EXPECT_EQ(in_folder("fabmark-compare kept/base kept/new").out, outcome.out);
  EXPECT_THAT(in_folder("fabmark-ab true true --out kept"), Ends(2, "holds earlier results"));
}

TEST_F(GatePrograms, AbStopsOnceItHasAVerdict) {
  const auto ab = [&](const char* base, const char* candidate) {
    return in_folder(fmt::format("TMPDIR=. fabmark-ab 'cat {}.csv' 'cat {}.csv'", base, candidate));
  };
  EXPECT_THAT(ab("base", "base"), AllOf(Ends(0, " 6 pairs"), Ends(0, "PASS: 2 same")));
  EXPECT_THAT(ab("base", "new"), AllOf(Ends(1, " 13 pairs"), Ends(1, "1 slower, 1 same")));
  EXPECT_THAT(ab("new", "base"), Ends(0, "PASS: 1 faster, 1 same"));
}

TEST_F(GatePrograms, AbAddsToAFolderWhenItsBudgetWasTooSmall) {
  const std::string ab = "fabmark-ab 'cat base.csv' 'cat new.csv' --out kept";
  EXPECT_THAT(
      in_folder(ab + " --budget 0.001 --strict"),
      AllOf(Ends(4, "rules out nothing yet; needs at least"), Ends(4, "--append --out kept adds more")));
  write_file(folder / "kept/base/.pair-002.txt", "half a launch");
  write_file(folder / "kept/base/pair-002.err", "interrupted");
  EXPECT_THAT(in_folder(ab + " --append --pairs 2 --json"),
              AllOf(Ends(0, R"("new_launches": 3)"), Ends(0, R"("more_launches": 3})")));
  EXPECT_THAT(in_folder(ab + " --append"), Ends(1, " 13 pairs"));
  EXPECT_THAT(in_folder("fabmark-compare kept/base kept/new"), Ends(1, " 13 pairs"));

  EXPECT_THAT(in_folder("flock kept/.commands " + ab + " --append"),
              Ends(2, "another fabmark-ab is writing"));
  EXPECT_THAT(in_folder("fabmark-ab 'cat new.csv' 'cat base.csv' --out kept --append"),
              Ends(2, "results of other commands"));
  EXPECT_THAT(in_folder("fabmark-ab true true --append"), Ends(2, "--append needs --out"));
}

TEST_F(GatePrograms, AbDoesNotAddToAFolderThatLostItsRecord) {
  ASSERT_EQ(
      in_folder("fabmark-ab 'cat base.csv' 'cat new.csv' --pairs 2 --out kept; mkdir copy; cp -r kept/* copy")
          .status,
      0);
  EXPECT_THAT(in_folder("fabmark-ab 'cat new.csv' 'cat base.csv' --pairs 2 --out copy --append"),
              Ends(2, "no record of its commands"));
  EXPECT_EQ(result_files(folder / "copy").size(), 4);
}

TEST_F(GatePrograms, AbAddsToAFolderOfTheFirstRelease) {
  std::filesystem::copy(FABMARK_SOURCE_DIR "/tests/results/gate/version-0.1", folder.path(),
                        std::filesystem::copy_options::recursive);
  EXPECT_THAT(in_folder("fabmark-compare kept/base kept/new"), Ends(0, "0.659  0.368"));
  const auto pingpong = [](int count) {
    return fmt::format("'fabmark-pingpong --local -p shm -S 8 -I {} --csv -'", count);
  };
  EXPECT_THAT(
      in_folder(fmt::format("fabmark-ab {} {} --pairs 1 --out kept --append", pingpong(100), pingpong(200))),
      Ends(0, " 3 pairs"));
}

TEST_F(GatePrograms, AbRefusesLibraryPathsThatChangedNothing) {
  // Like the loader, this falls back on the system's library.
  write_file(folder / "bench",
             "file=$LD_LIBRARY_PATH/libfabric.so; [ -e $file ] || file=/lib/libfabric.so\n"
             "echo schema,p50_us,libraries; echo 3,1,$file\n");
  ASSERT_EQ(in_folder("mkdir a b ucx; touch a/libfabric.so b/libfabric.so ucx/libucp.so.0").status, 0);
  const auto ab = [&](const char* base, const char* candidate, const char* more = "") {
    return in_folder(fmt::format(
        "TMPDIR=. fabmark-ab 'LD_LIBRARY_PATH={} sh bench' 'env LD_LIBRARY_PATH={} sh bench' --pairs 1 {}",
        base, candidate, more));
  };
  EXPECT_THAT(ab("a/lib", "b/lib", "--out kept"), Ends(2, "but both loaded /lib/libfabric.so"));
  EXPECT_THAT(ab("a", "b", "--out kept"),
              Ends(0, "# BASE loaded a/libfabric.so\n# NEW loaded b/libfabric.so"));
  EXPECT_THAT(ab("a", "a"), Ends(0, "1 same"));
  EXPECT_THAT(ab("", "$PWD/ucx"), Ends(0, "do not show whether the library paths took effect"));
  std::filesystem::remove(folder / "b/libfabric.so");
  EXPECT_THAT(ab("a", "b", "--out kept --append"), Ends(2, "its earlier launches loaded b/libfabric.so"));
}

TEST_F(GatePrograms, AbReportsRowsThatDoNotMatchAfterTheFirstPair) {
  const auto ab = [&](const char* rest) {
    return in_folder(fmt::format("TMPDIR=. fabmark-ab 'cat base.csv' {}", rest));
  };
  const Outcome strangers = ab("'sed s/mpi/hybrid/ base.csv' --pairs 9");
  const Outcome missing = ab("'head -n 2 base.csv'");
  EXPECT_THAT(strangers, Ends(2, "no row in common"));
  EXPECT_THAT(missing, Ends(1, "FAIL: 1 missing, 1 unclear"));
  EXPECT_THAT(strangers.err + missing.err, Not(HasSubstr("pair 2")));
  EXPECT_THAT(ab("'head -n 2 base.csv' --pairs 2").err,
              HasSubstr("1 missing, such as 'a<b>|c mpi 64 B' (not in NEW)\npair 2 of 2"));
}

TEST_F(GatePrograms, AbStopsAtALaunchThatFails) {
  const auto with_new = [&](const char* rest) {
    return in_folder(fmt::format("TMPDIR=. fabmark-ab 'cat base.csv' {}", rest));
  };
  EXPECT_THAT(with_new("'echo peer died >&2; exit 3'"),
              Ends(3, "NEW command of pair 1 exited with status 3\n  peer died"));
  EXPECT_THAT(with_new("no-such-program"), Ends(2, "status 127"));
  EXPECT_THAT(with_new("'echo hello'"), Ends(2, "printed no usable results"));
  EXPECT_THAT(with_new("'printf \"bytes,p50_us,wrong\\n8,1,1\\n\"; exit 1' --pairs 2"), Ends(1, "1 wrong"));
  EXPECT_THAT(in_folder("TMPDIR=. fabmark-ab 'sleep 600' 'sleep 600' --timeout 0.1"),
              Ends(3, "was ended after 0.1 s"));
}

TEST_F(GatePrograms, AbKeepsOnlyWholePairs) {
  const std::string fails_later =
      "'echo >>count; head -c 60 base.csv; [ $(wc -l <count) -le 3 ] && tail -c +61 base.csv'";
  EXPECT_EQ(in_folder(fmt::format("fabmark-ab {0} {0} --out kept", fails_later)).status, 2);
  for (const char* side : {"kept/base", "kept/new"}) {
    EXPECT_THAT(result_files(folder / side), ::testing::ElementsAre(folder / side + "/pair-001.txt"));
  }
}

TEST_F(GatePrograms, AnOutputThatDoesNotFitLeavesTheOldFile) {
  write_file(folder / "out", "old");
  for (const char* command : {"fabmark-report base.csv -o", "fabmark-compare base.csv new.csv --json"}) {
    EXPECT_THAT(in_folder(fmt::format("prlimit --fsize=200 {} out", command)), Ends(2, "cannot write 'out'"));
    EXPECT_EQ(read_file(folder / "out"), "old");
  }
  EXPECT_THAT(in_folder("fabmark-report . -o new.csv"), Ends(2, "also an input"));
  EXPECT_EQ(in_folder("ls -A").out, "base.csv\nnew.csv\nout\n");
}

TEST_F(GatePrograms, NoOutputReplacesMeasurements) {
  const std::string results = read_file(folder / "base.csv");
  const std::string damaged = "bytes,p50_us\n8,oops\n64,2\n";
  const std::string archive("\x1F\x8B\x08\0\0", 5);
  for (const std::string& contents : {results, sample("osu.txt"), sample("iperf3-tcp.json"), damaged, archive,
                                      fmt::format("{}\nr1,0,1,1\n", samples_header)}) {
    write_file(folder / "first", contents);
    for (const char* command :
         {"fabmark-report -o", "fabmark-compare --json", "fabmark-compare --html", "fabmark-ab --markdown"}) {
      EXPECT_THAT(in_folder(fmt::format("{} first base.csv new.csv", command)),
                  Ends(2, "'first' holds results"))
          << command << " over " << contents;
    }
    EXPECT_EQ(read_file(folder / "first"), contents);
  }
  EXPECT_THAT(in_folder("TMPDIR=. fabmark-ab 'tee late <base.csv' 'cat base.csv' --pairs 1 --json late"),
              Ends(2, "holds results"));
  EXPECT_EQ(read_file(folder / "late"), results);
}

TEST_F(GatePrograms, AnOutputReplacesAnEarlierOneOfAnyFormat) {
  ASSERT_EQ(in_folder("fabmark-compare base.csv base.csv >out").status, 0);
  for (const char* option : {"--json", "--markdown", "--junit", "--html", "--json"})
    EXPECT_EQ(in_folder(fmt::format("fabmark-compare base.csv base.csv {} out", option)).status, 0) << option;
}

TEST_F(GatePrograms, AbLeavesNothingRunningAfterCtrlC) {
  const std::string command = "'sleep 600 & echo $! >pid.new; mv pid.new pid; wait'";
  Process ab(fmt::format("cd '{0}'; exec fabmark-ab {1} {1} --out kept", folder.path(), command));
  ASSERT_TRUE(eventually([&] { return std::filesystem::exists(folder / "pid"); }));
  ab.signal(SIGINT);
  EXPECT_EQ(ab.wait().status, 128 + SIGINT);
  EXPECT_NE(kill(std::stoi(read_file(folder / "pid")), 0), 0);
}

TEST_F(GatePrograms, ReportHasChartsAndVerdictsAndLoadsNothing) {
  ASSERT_EQ(in_folder("fabmark-report base.csv new.csv -o page.html").status, 0);
  const std::string page = read_file(folder / "page.html");
  for (const char* part : {"NEW against BASE: 1 unclear", "<b>Time</b>", "<b>Bandwidth</b>",
                           "<b>Speed-up</b> over old", "at 64 B: 0.5×", "Environment of &lt;script&gt;"}) {
    EXPECT_THAT(page, HasSubstr(part));
  }
  for (const char* part : {"<script", "http:", "https:", "src=", "href=", "nan", "a<b>"})
    EXPECT_THAT(page, Not(HasSubstr(part)));
  EXPECT_THAT(in_folder("fabmark-report absent.csv -o page.html"), Ends(2, "absent.csv"));
  EXPECT_EQ(read_file(folder / "page.html"), page);
}

TEST_F(GatePrograms, ReportCallsNoFileAFailure) {
  EXPECT_THAT(
      in_folder("head -n 2 new.csv >part.csv; fabmark-report base.csv part.csv -o -").out,
      AllOf(HasSubstr("1 row that only one run has"), Not(HasSubstr("FAIL")), Not(HasSubstr("missing"))));
  EXPECT_THAT(in_folder("fabmark-report base.csv new.csv --threshold 5 -o -").out,
              AllOf(HasSubstr("1 slower"), Not(HasSubstr("FAIL"))));
}

TEST_F(GatePrograms, ReportDrawsOtherToolsAndLinks) {
  write_file(folder / "links.csv",
             "benchmark,variant,mb_per_s,note\nlinks,bandwidth n2 -> n10,900,\n"
             "links,bandwidth n10 -> n2,25,slow link n10 -> n2\n");
  const Outcome outcome = in_folder(fmt::format("fabmark-report links.csv '{}' -o -", sample_path("")));
  EXPECT_THAT(outcome, AllOf(Ends(0, "n10 to n2: 25.00 MB/s"), Ends(0, "slow link n10 -&gt; n2"),
                             Ends(0, "IMB PingPong"), Ends(0, "had wrong data")));
}

TEST(Escape, TextStaysText) {
  EXPECT_EQ(printable("é\xC0\x80\n\x07€"), "é\uFFFD\uFFFD \uFFFD€");
  EXPECT_EQ(xml_text("<a href='x'>&\""), "&lt;a href=&#39;x&#39;&gt;&amp;&quot;");
  EXPECT_EQ(markdown_text("[x](y) `z` @me"), "\\[x\\](y) \\`z\\` @&#8203;me");
}

}  // namespace
}  // namespace fabmark::test
