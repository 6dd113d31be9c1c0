#include <fmt/core.h>
#include <gmock/gmock.h>
#include <sched.h>

#include <algorithm>
#include <filesystem>

#include "bench/coll/collective_trial.hpp"
#include "bench/coll/overlap.hpp"
#include "strict/strict.hpp"
#include "support/mpi.hpp"
#include "support/process.hpp"
#include "util/text.hpp"

namespace fabmark::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::UnorderedElementsAre;

/// The rows of a run that must succeed with no wrong element.
std::vector<Row> verified_rows(const std::string& command) {
  const Outcome outcome = run(command + " -v --csv -");
  EXPECT_EQ(outcome.status, 0) << command << "\n" << outcome;
  std::vector<Row> rows = outcome.rows();
  EXPECT_FALSE(rows.empty()) << command;
  for (const Row& row : rows)
    EXPECT_EQ(row.at("wrong"), "0") << command << " " << row.at("backend") << " " << row.at("algorithm");
  return rows;
}

TEST(AllgatherAdd, RowsSayWhatRanAndEveryRateFollowsFromThem) {
  const auto rows =
      verified_rows(mpirun(2) + "fabmark-allgather-add -S 1K,300K -I 101 -w 3 --label 'a, \"b\"'");
  ASSERT_EQ(rows.size(), 6);
  EXPECT_THAT(column(rows, "backend"), ElementsAre("hybrid", "fabric", "mpi", "hybrid", "fabric", "mpi"));
  EXPECT_THAT(column(rows, "provider"), ElementsAre("", "shm", "", "", "shm", ""));
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const Row& row = rows[i];
    EXPECT_EQ(row.at("benchmark") + " " + row.at("variant") + " " + row.at("dtype"),
              "allgather-add add-first fp32");
    EXPECT_EQ(row.at("run_id"), rows[0].at("run_id"));
    EXPECT_EQ(row.at("label"), "a, \"b\"");
    EXPECT_EQ(row.number("iterations"), 101);
    const double rate = 2 * row.number("bytes") * 101 / row.number("elapsed_us");
    EXPECT_NEAR(row.number("mb_per_s"), rate, rate * 1e-9);
    EXPECT_NEAR(row.number("bus_mb_per_s"), rate / 2, rate * 1e-9);
    EXPECT_NEAR(row.number("speedup"), rows[i / 3 * 3 + 2].number("p50_us") / row.number("p50_us"), 1e-6);
    EXPECT_LE(row.number("min_us"), row.number("p50_us"));
    EXPECT_LE(row.number("p99_us"), row.number("max_us"));
    EXPECT_EQ(row.at("p999_us"), "");
    for (const char* known : {"hosts", "binding", "libfabric_version", "mpi_version", "command", "started_at",
                              "skew_us", "slowest_rank"}) {
      EXPECT_NE(row.at(known), "") << known;
    }
  }
}

TEST(AllgatherAdd, VerifiesInBothOrdersOnOneToFourRanks) {
  verified_rows(mpirun(1) + "fabmark-allgather-add -S 0,4,70000 -I 2 -w 0 --order gather-first");
  verified_rows(mpirun(2) +
                "fabmark-allgather-add -S 4,9M -I 2 -w 0 --buffers private --out-dtype bf16 -p tcp");
  verified_rows(
      mpirun(2) +
      "fabmark-allgather-add -S 8,20M -I 1 -w 0 --order gather-first --dtype int64 --out-dtype fp16");
  verified_rows(
      mpirun(3) +
      "fabmark-allgather-add -S 2,70002 -I 2 -w 0 --dtype fp16 --in-place --progress server --tile 4K");
  const auto rows = verified_rows(mpirun(4) +
                                  "fabmark-allgather-add -S 70000 -I 2 -w 0 --order gather-first --in-place "
                                  "--algorithm all --backend fabric");
  EXPECT_THAT(column(rows, "algorithm"),
              UnorderedElementsAre("ring", "bruck", "mesh", "node-aware", "hierarchical"));
}

TEST(AllgatherAdd, VerifiesWithMoreThan2GiBOnEachRank) {
  if (std::getenv("FABMARK_BIG_TESTS") == nullptr) GTEST_SKIP() << "needs 17 GiB: set FABMARK_BIG_TESTS";
  EXPECT_EQ(verified_rows(mpirun(2) + "fabmark-allgather-add -S 2049M -I 1 -w 0").size(), 3);
}

TEST(AllgatherAdd, OverlapReportsEachPartAndTheShareHidden) {
  for (const Row& row : verified_rows(
           mpirun(2) +
           "fabmark-allgather-add -S 100K --tile 16K -I 3 --overlap --order gather-first --compute-us 20")) {
    const double compute = row.number("compute_us");
    const double communication = row.number("communication_us");
    EXPECT_EQ(row.at("variant"), "gather-first/overlap");
    if (100 * std::min(compute, communication) < std::max(compute, communication)) {
      EXPECT_EQ(row.at("hidden_share"), "");
      continue;
    }
    const double share = (compute + communication - row.number("p50_us")) / std::min(compute, communication);
    EXPECT_NEAR(row.number("hidden_share"), std::clamp(share, 0.0, 1.0), 1e-6);
  }
}

TEST(AllgatherAdd, NoiseNeverTakesTheHiddenShareOutside0To100Percent) {
  for (const Row& row : verified_rows(mpirun(2) + "fabmark-allgather-add -S 4:64K -I 3 -w 0 --overlap")) {
    if (row.at("hidden_share").empty()) continue;
    EXPECT_NEAR(row.number("hidden_share"), 0.5, 0.5);
  }
}

TEST(AllgatherAdd, AHiddenShareOutside0To100PercentIsClampedAndTheRowSaysSo) {
  const auto row_of = [](double microseconds) {
    results::Result row;
    row.p50_us = microseconds;
    row.wrong = 0;
    return row;
  };
  for (const auto& [together, share, note] :
       std::vector<std::tuple<double, double, std::string>>{{35, 0.5, "^$"},
                                                            {45, 0, "measured as -50.0%.* longer than"},
                                                            {28, 1, "measured as 120.0%.* less than"}}) {
    const results::Result row = bench::overlap_row(row_of(30), row_of(10), row_of(together));
    EXPECT_EQ(row.hidden_share, share);
    EXPECT_THAT(row.note, ::testing::ContainsRegex(note));
  }
}

TEST(Roofline, HasOneCheckedRowThatNamesTheFastestWay) {
  const std::string command =
      mpirun(2) + "fabmark-allgather-add -S 3M -I 2 -w 0 --in-place --roofline --read-output ";
  const std::vector<Row> rows = verified_rows(command);
  ASSERT_THAT(column(rows, "backend"), ElementsAre("hybrid", "roofline", "fabric", "mpi"));
  EXPECT_THAT(column(rows, "variant"), ::testing::Each("add-first/in-place/read-output"));
  EXPECT_THAT(rows[0].at("settings"), HasSubstr("tile=auto"));
  EXPECT_THAT(rows[0].at("chosen"),
              ::testing::MatchesRegex("pu(sh|ll),(ordinary|mixed|streaming),[0-9]+[km]"));
  EXPECT_THAT(rows[1].at("note"),
              ::testing::ContainsRegex("pu(sh|ll) with (ordinary|mixed|streaming) stores"));
  EXPECT_THAT(run(command + "--topology 1,1").err, HasSubstr("all ranks on one node"));
}

TEST(Rows, HaveTheFactsThatAVerdictNeedsAsColumns) {
  const Row row = verified_rows(mpirun(4) + "fabmark-allreduce -S 64 -I 2 --groups 2 --backend fabric").at(0);
  EXPECT_EQ(row.at("status") + " " + row.at("metric") + " " + row.at("groups"), "ok p50_us 2");
  EXPECT_THAT(row.at("caveats"), HasSubstr("few-samples"));
  EXPECT_THAT(row.at("libraries"), ::testing::AllOf(HasSubstr("libfabric.so"), HasSubstr("libmpi")));
}

/// The row counts the wrong elements of all ways.
TEST(Roofline, IsRightForEveryCollective) {
  for (const char* program :
       {"allgather-add --out-dtype bf16 --buffers private", "allgather-add --order gather-first --in-place",
        "allreduce --in-place --op max --layout vector:4:8", "reduce-scatter --in-place",
        "broadcast --root 1", "alltoall --in-place", "reduce --root 2 --in-place", "gather --root 1",
        "scatter --in-place"}) {
    const auto rows = verified_rows(mpirun(3) + "fabmark-" + program +
                                    " -S 48,70000 -I 1 -w 0 --roofline --read-output --backend hybrid");
    EXPECT_THAT(column(rows, "backend"), ElementsAre("hybrid", "roofline", "hybrid", "roofline")) << program;
  }
}

TEST(Collectives, BusBandwidthFollowsTheUsualFactors) {
  const std::vector<std::tuple<std::string, double, double>> programs{
      {"allreduce --op prod --dtype bf16", 1, 4. / 3},
      {"allgather --in-place", 3, 2. / 3},
      {"reduce-scatter --op min --in-place", 1, 2. / 3},
      {"broadcast --root 2", 1, 1},
      {"alltoall --dtype fp64", 1, 2. / 3},
      {"reduce --root 1 --op avg --dtype fp16", 1, 1},
      {"gather --root 2 --in-place", 3, 2. / 3},
      {"scatter --root 1", 1, 2. / 3}};
  for (const auto& [program, blocks, factor] : programs) {
    for (const Row& row : verified_rows(mpirun(3) + "fabmark-" + program +
                                        " -S 24,96K -I 2 -w 0 --algorithm all --topology 2,1")) {
      EXPECT_EQ(row.number("total_bytes"), 2 * blocks * row.number("bytes")) << program;
      EXPECT_NEAR(row.number("bus_mb_per_s") / row.number("mb_per_s"), factor, 1e-9) << program;
      EXPECT_EQ(row.at("nodes"), "2");
    }
  }
  EXPECT_EQ(verified_rows(mpirun(3) + "fabmark-barrier -I 20 --algorithm all").size(), 7);
}

TEST(Collectives, TakeUnevenCountsInEachOfMpisCalls) {
  for (const auto& [program, input, largest] :
       std::vector<std::tuple<std::string, int, int>>{{"allgather --in-place", 9000, 9007},
                                                      {"gather --root 1", 9000, 9007},
                                                      {"scatter --root 2", 9007, 9007},
                                                      {"reduce-scatter --op avg --in-place", 9007, 9007},
                                                      {"alltoall", 9007, 27000}}) {
    const auto rows = verified_rows(mpirun(3) + "fabmark-" + program +
                                    " --counts 7,0,9000 --tile 8K -I 2 -w 0 --algorithm all --mpi-call all");
    EXPECT_THAT(column(rows, "algorithm"),
                ::testing::IsSupersetOf({"mesh", "native", "nonblocking", "persistent"}));
    for (const Row& row : rows) {
      EXPECT_THAT(row.at("variant"), HasSubstr("counts-7+0+9000"));
      EXPECT_EQ(row.number("bytes"), 4 * input) << program;
      EXPECT_EQ(row.number("total_bytes"), 2 * 4 * largest) << program;
    }
  }
}

TEST(Alltoall, ASkewedLoadKeepsTheInputAndLoadsTheFirstRankMost) {
  for (const Row& row : verified_rows(mpirun(3) + "fabmark-alltoall -S 13200 --zipf 1 -I 1 -w 0")) {
    EXPECT_EQ(row.at("variant") + " " + row.at("bytes"), "zipf-1 13200");
    EXPECT_NEAR(row.number("total_bytes"), 3 * 13200 * 6 / 11., 24);
  }
}

TEST(Groups, RunAtOnceAndTheirOrderDecidesWhatCrossesBetweenNodes) {
  const std::string command = mpirun(4) + "fabmark-allgather -S 8K -I 2 -w 0 --topology 2,2 --groups 2 ";
  const Row block = verified_rows(command).at(0);
  EXPECT_EQ(block.at("variant") + " " + block.at("ranks") + " " + block.at("network_bytes"),
            "2-block-groups 4 0");
  EXPECT_EQ(block.number("total_bytes"), 2 * 2 * 8192);
  EXPECT_EQ(verified_rows(command + "--group-order cyclic").at(0).number("network_bytes"), 4 * 8192);
  verified_rows(mpirun(4) + "fabmark-barrier -I 5 --groups 2");
}

TEST(Overlap, WorksForTheReductionsAndSaysWhichCallMpiMade) {
  const std::string options = " -S 100K --tile 12K -I 2 -w 0 --overlap --compute-us 5 --op avg ";
  EXPECT_THAT(verified_rows(mpirun(2) + "fabmark-allreduce" + options).at(2).at("note"),
              HasSubstr("nonblocking calls"));
  EXPECT_THAT(
      column(verified_rows(mpirun(3) + "fabmark-reduce-scatter --in-place --mpi-call persistent" + options),
             "algorithm"),
      ElementsAre(::testing::AnyOf("mesh", "hierarchical"), "hierarchical", "persistent"));
}

TEST(Options, ThoseThatDoNotGoTogetherAreExplained) {
  for (const auto& [command, reason] : std::vector<std::pair<std::string, std::string>>{
           {"gather --counts 1,2,3", "3 counts for 2 ranks"},
           {"reduce --groups 2 --root 1", "1 is not one of the ranks, 0 to 0"},
           {"scatter --groups 3", "2 ranks do not make 3 equal groups"},
           {"alltoall --zipf 1 --in-place", "receives other lengths"},
           {"allreduce --overlap --mpi-call blocking", "overlaps nothing"}}) {
    const Outcome outcome = run(mpirun(2) + "fabmark-" + command);
    EXPECT_EQ(outcome.status, 2) << outcome;
    EXPECT_THAT(outcome.err, HasSubstr(reason));
  }
}

TEST(Allreduce, LayoutsWithGapsOrNothingInThem) {
  verified_rows(
      mpirun(3) +
      "fabmark-allreduce --layout indexed:5+2,-3+1:16 --count 9000 --in-place -I 2 -w 0 --algorithm all");
  verified_rows(mpirun(2) + "fabmark-allreduce --layout vector:4:8 -S 16,1M --dtype fp16 --op max -I 2 -w 0");
  for (const char* nothing : {"--layout empty --count 5", "--count 0"}) {
    const Outcome outcome = run(mpirun(2) + "fabmark-allreduce -I 3 -v " + nothing);
    EXPECT_EQ(outcome.status, 0) << outcome;
    EXPECT_THAT(outcome.out, ::testing::Not(::testing::ContainsRegex(" -?(nan|inf)")));
  }
}

TEST(Hosts, UnequalOnesWorkAndTheBytesBetweenThemAreCounted) {
  SKIP_WITHOUT_FAKE_NODES();
  const auto gathers = verified_rows(fake_nodes("3,1") + "fabmark-allgather-add -S 600K -I 2 -w 0");
  ASSERT_EQ(gathers.size(), 3);
  EXPECT_EQ(gathers[0].at("hosts"), "node1 node2");
  EXPECT_EQ(gathers[0].at("addresses"), "10.77.0.1 10.77.0.2");
  EXPECT_EQ(gathers[0].at("algorithm"), "node-aware");
  EXPECT_EQ(gathers[0].number("network_bytes"), 4 * 600 * 1024);
  verified_rows(fake_nodes("2,1,3") + "--map-by node fabmark-allreduce -S 20,600K -I 1 -w 0 --algorithm all");
}

TEST(Hosts, AnInterfaceThatLeadsNowhereIsPassedOver) {
  SKIP_WITHOUT_FAKE_NODES();
  const std::string bridges =
      "for n in 1 2; do ip -n node$n link add a0 up type veth peer name b0; ip -n node$n link set b0 up;"
      "ip -n node$n addr add 10.78.0.1/24 dev a0; done";
  const auto rows = verified_rows("SETUP='" + bridges + "' " + fake_nodes("1,1") +
                                  "fabmark-allgather -S 4K -I 1 -w 0 --backend fabric");
  EXPECT_THAT(column(rows, "addresses"), ElementsAre("10.77.0.1 10.77.0.2"));
}

TEST(Hosts, TilesAreSpreadOverTheRailsThatAreNamed) {
  SKIP_WITHOUT_FAKE_NODES();
  // Each rank prints the bytes that its node has sent on the second rail. Three tiles leave the rails uneven.
  for (const char* options : {"-d all", "-d fab0,fab1 --tile 400K --progress server"}) {
    const Outcome outcome = run(fmt::format(
        "RAILS=2 {}sh -c 'fabmark-allgather-add -S 1M -I 4 -w 0 -v --backend fabric --csv - {} && "
        "grep fab1 /proc/net/dev | tr -s \" \" | cut -d \" \" -f 11 >&2'",
        fake_nodes("1,1"), options));
    ASSERT_EQ(outcome.status, 0) << outcome;
    EXPECT_THAT(column(outcome.rows(), "wrong"), ElementsAre("0"));
    EXPECT_THAT(outcome.err, HasSubstr("on fab0 fab1"));
    EXPECT_THAT(outcome.err, ::testing::ContainsRegex("\n[1-3][0-9]{6}\n"))
        << "about half of all that was sent";
  }
}

TEST(Truth, OneCorruptedByteFailsTheRun) {
  // A floating-point sum could round the change away, and would then be right.
  for (const char* program : {"allgather-add", "allreduce --dtype int32"}) {
    const Outcome outcome = run(mpirun(2) + strict("STRICT_CORRUPT=1 STRICT_MIN_BYTES=1000") + "fabmark-" +
                                program + " -S 8K -I 2 --csv -");
    EXPECT_EQ(outcome.status, 1) << outcome;
    EXPECT_THAT(column(outcome.rows(), "wrong"), ElementsAre("0", "2", "0"));
  }
}

TEST(Truth, RanksThatOutnumberCoresAreMarked) {
  const std::string one_core = fmt::format("--bind-to none taskset -c {} ", sched_getcpu());
  const Outcome outcome = run(mpirun(2) + one_core + "fabmark-allreduce -S 64 -I 3 --backend hybrid,fabric");
  EXPECT_EQ(outcome.status, 0) << outcome;
  EXPECT_THAT(outcome.out, HasSubstr("timings are not meaningful"));
}

TEST(Truth, AnIterationCountsFromTheFirstStartUnlessTheRanksStartedTogether) {
  using namespace std::chrono_literals;
  using bench::iteration_time;
  EXPECT_EQ(iteration_time({.slowest = 300ns, .skew = 30ns, .span = 320ns}, 0ns, false), 300ns);
  EXPECT_EQ(iteration_time({.slowest = 300ns, .skew = 30ns, .span = 320ns}, 0ns, true), 320ns);
  EXPECT_EQ(iteration_time({.slowest = 200ns, .skew = 2us, .span = 2200ns}, 0ns, false), 2200ns);
  EXPECT_EQ(iteration_time({.slowest = 9ms, .skew = 1ms, .span = 10ms}, 0ns, false), 10ms);
  EXPECT_EQ(iteration_time({.slowest = 10ms, .skew = 30ns, .span = 10ms}, 50us, false), 10ms);
  EXPECT_EQ(iteration_time({.slowest = 1us, .skew = 30ns, .span = 1us}, 50us, false), 51us);
}

// On one core the ranks start one after another, and no collective is over before its last rank has started.
TEST(Truth, RanksThatOutnumberCoresAreNoFasterThanTheyStart) {
  const std::string one_core = fmt::format("--bind-to none taskset -c {} ", sched_getcpu());
  for (const char* program : {"broadcast", "reduce"}) {
    for (const Row& row : verified_rows(
             fmt::format("{}{}fabmark-{} -S 8 -I 5 --backend hybrid,mpi", mpirun(3), one_core, program)))
      EXPECT_GT(row.number("mean_us"), row.number("skew_us")) << program;
  }
}

TEST(Truth, ARankWithAnotherClockStartsWithTheOthers) {
  if (run("unshare --time true").status != 0) GTEST_SKIP() << "needs time namespaces";
  const std::string program = "fabmark-broadcast -S 8 -I 3 --backend mpi --csv -";
  const Outcome outcome =
      run(fmt::format("{0}{1} : -np 1 unshare --time --monotonic 1000 {1}", mpirun(1), program));
  ASSERT_EQ(outcome.status, 0) << outcome;
  EXPECT_LT(outcome.rows().at(0).number("skew_us"), 500e6);
}

TEST(Truth, RanksThatOutnumberCoresGetNoSpeedup) {
  const std::string one_core = fmt::format("--bind-to none taskset -c {} ", sched_getcpu());
  for (const char* program : {"fabmark-allreduce", "fabmark-allgather-add --overlap --compute-us 1"}) {
    const auto rows = verified_rows(mpirun(2) + one_core + program + " -S 64 -I 2 -w 0");
    EXPECT_THAT(column(rows, "speedup"), ElementsAre("", "", ""));
    EXPECT_THAT(column(rows, "note"), ::testing::Each(HasSubstr("more ranks than cores")));
  }
}

TEST(Truth, SettingsThatChooseMpisCollectivesAreRecorded) {
  const auto environment = [](const std::string& before) {
    return verified_rows(mpirun(1) + before + " fabmark-barrier -I 1 --backend mpi").at(0).at("environment");
  };
  const std::string variables =
      "HCOLL_ENABLE_SHARP=0 I_MPI_ADJUST_ALLREDUCE=2 MPICH_ALLREDUCE_NO_SMP=1 UCC_TLS=ucp";
  const std::string recorded = environment("env " + variables);
  EXPECT_THAT(words_of(recorded), ::testing::IsSupersetOf(words_of(variables)));

  if (run("mpirun --version | grep -q 'Open MPI'").status != 0) return;
  const TempDir home;
  std::filesystem::create_directory(home / ".openmpi");
  write_file(home / ".openmpi/mca-params.conf", "# mine\ncoll_tuned_priority = 31\n");
  write_file(home / "tune", "--mca coll_libnbc_priority 12\n");
  EXPECT_THAT(
      environment("--mca coll_basic_priority 11 --tune " + home / "tune" + " env HOME=" + home.path()),
      ::testing::AllOf(HasSubstr("OMPI_MCA_coll_basic_priority=11"),
                       HasSubstr("OMPI_MCA_coll_libnbc_priority=12"),
                       HasSubstr("OMPI_MCA_coll_tuned_priority=31"), ::testing::Not(HasSubstr("coll_self"))));
}

TEST(Truth, ALauncherOfAnotherMpiIsRefused) {
  const Outcome outcome = run(mpirun(1) + "env OMPI_COMM_WORLD_SIZE=4 fabmark-allreduce");
  EXPECT_EQ(outcome.status, 2) << outcome;
  EXPECT_THAT(outcome.err, HasSubstr("started 4 processes"));
}

TEST(Table, ItFitsMpirunsTerminalUnlessItIsWideOrPiped) {
  const auto screen = [](const std::string& rest) {
    const std::string command = mpirun(2) + "fabmark allreduce -S 64,1K -I 10 " + rest;
    return replaced(run("SHELL=/bin/bash script -qec \"stty cols 80; " + command + "\" /dev/null").out,
                    {{"\r", ""}});
  };
  const std::string text = screen("");
  EXPECT_THAT(
      text,
      ::testing::MatchesRegex(
          "([^\n]{1,80}\n){3} +size +hybrid +fabric +mpi [^\n]*speed-up\n +64 B [^\n]*\n +1 KiB [^\n]*\n"
          "(Note: more ranks[^\n]*\n)?[^\n]*No wrong data.\n"));
  const auto header = [&](const std::string& rest) {
    return std::string(split(text_after(screen(rest), "\nbytes").value(), '\n').at(0));
  };
  EXPECT_THAT(header("--wide"), ::testing::StartsWith("iters"));
  EXPECT_EQ(header("| cat") + "     p99.9  cpu", header("--wide"));
}

TEST(Options, HelpBeginsWithTheProgramsOwnAndOmitsThoseThatItCannotUse) {
  EXPECT_THAT(run("fabmark-broadcast --help").out, HasSubstr("data.\n\nCollective:\n  --root"));
  const std::string help = run("fabmark-barrier --help").out;
  for (const char* unusable : {"--sizes", "--dtype", "--memory", "GPU"})
    EXPECT_THAT(help, ::testing::Not(HasSubstr(unusable)));
  verified_rows(mpirun(1) + "fabmark-barrier -I 1 -S 64 --dtype fp16 --memory host");
}

TEST(Options, OneThatHasNoEffectIsNamedOnce) {
  for (const auto& [command, unused] : std::map<std::string, std::vector<std::string>>{
           {"allreduce --backend mpi --algorithm ring --tile 1K --progress server -p tcp",
            {"--algorithm", "--progress", "--tile", "--provider"}},
           {"allgather-add --backend mpi --tile 1K --compute-kind time", {"--compute-kind"}},
           {"allreduce --algorithm ring --tile 1K -p tcp", {}},
           {"barrier --dtype fp16", {"--sizes", "--dtype"}}}) {
    const Outcome outcome = run(mpirun(2) + "fabmark-" + command + " -S 64 -I 1 -w 0");
    EXPECT_EQ(outcome.status, 0) << outcome;
    std::vector<std::string> named;
    for (const std::string_view line : split(outcome.err, '\n')) {
      if (text_after(line, "has no effect")) named.emplace_back(words_of(line).at(1));
    }
    EXPECT_EQ(named, unused) << command;
  }
}

TEST(Options, ABadOneIsNamedBeforeMpiStarts) {
  for (const std::string option :
       {"-S abc", "-S 64:8", "-I -1", "--dtype fp4", "--backend rdma", "--algorithm knomial", "--order both",
        "--topology 2,,1", "--memory tpu", "--tile 0"}) {
    const Outcome outcome = run("fabmark-allgather-add " + option);
    EXPECT_EQ(outcome.status, 2) << outcome;
    EXPECT_THAT(outcome.err, HasSubstr(option.substr(0, option.find(' '))));
  }
}

TEST(Options, OneThatDoesNotFitTheJobIsExplainedOnce) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"-S 6", "no whole number of fp32"},
      {"-S 900G", "not enough memory for -S 900g"},
      {"--topology 2,1", "has 3 ranks"},
      {"-p nonesuch", "'nonesuch' is not available"},
      {"--csv /proc/none/a.csv", "cannot write"},
      {"-S 64 : -np 1 fabmark-allreduce -S 128", "128 here, but 64 on rank 0"}};
  for (const auto& [options, reason] : cases) {
    const Outcome outcome = run(mpirun(2) + "fabmark-allreduce " + options);
    EXPECT_EQ(outcome.status, 2) << outcome;
    EXPECT_THAT(outcome.err, HasSubstr(reason));
    EXPECT_EQ(outcome.err.find(reason), outcome.err.rfind(reason)) << outcome;
  }
}

}  // namespace
}  // namespace fabmark::test
