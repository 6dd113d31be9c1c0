// The two-host programs under mpirun.
#include "bench/p2p/harness.hpp"
#include "strict/strict.hpp"
#include "support/mpi.hpp"

namespace fabmark::test {
namespace {

TEST(Pairs, GiveOneRowForAllPairsAndStreams) {
  const TempDir folder;
  for (const auto& [command, streams, bytes] :
       {std::tuple{"pingpong -n 2", 4, 128}, {"rma -p tcp --pattern latency", 2, 64}}) {
    const std::vector<Row> rows = rows_of(fmt::format("{}fabmark-{} --pairs -S 64 -I 10 -w 0 -v --samples {}",
                                                      mpirun(4), command, folder / "samples"));
    ASSERT_THAT(rows, SizeIs(1));
    EXPECT_EQ(rows[0].at("ranks"), "4");
    EXPECT_EQ(rows[0].number("streams"), streams);
    EXPECT_EQ(rows[0].number("total_bytes"), streams * 10 * bytes);
    EXPECT_THAT(parse_csv(read_file(folder / "samples")), SizeIs(streams * 10));
  }
}

TEST(Pairs, WrongDataInTheLastPairFailsTheJob) {
  const std::string program = "fabmark-bandwidth --pairs -S 1K -I 4 -v --csv -";
  const Outcome outcome = run(fmt::format("{0}{1} : -np 1 {2}{1} : -np 2 {1}", mpirun(1), program,
                                          strict("STRICT_CORRUPT=2 STRICT_MIN_BYTES=1024")));
  EXPECT_EQ(outcome.status, 1) << outcome;
  EXPECT_EQ(outcome.rows().at(0).at("wrong"), "1");
}

TEST(Pairs, NeedAnEvenNumberOfRanksWithTheSameOptions) {
  EXPECT_THAT(run(mpirun(3) + "fabmark-pingpong --pairs"), Ends(2, "even number of ranks, not 3"));
  EXPECT_THAT(run(mpirun(1) + "fabmark-pingpong --pairs : -np 1 fabmark-rma --pairs"),
              Ends(2, "the ranks disagree"));
}

TEST(Pairs, WithoutThemARankStaysAServerAndSaysSo) {
  const Server server("env SLURM_STEP_NUM_TASKS=4 SLURM_PROCID=0 fabmark-pingpong");
  EXPECT_THAT(server.err(), HasSubstr("To run the 4 ranks against each other, add --pairs"));
  EXPECT_EQ(run(server.client("fabmark-pingpong -S 8 -I 2")).status, 0);
  EXPECT_THAT(run("readelf --dynamic $(command -v fabmark-pingpong)").out,
              AllOf(HasSubstr("libfabric"), Not(HasSubstr("libmpi"))));
}

// An upper bound, which no slow machine can break.
TEST(Pairs, OnOneLinkAddUpToNoMoreThanItCarries) {
  SKIP_WITHOUT_FAKE_NODES();
  const Outcome outcome =
      run("SETUP='tc -n node1 qdisc add dev fab0 root tbf rate 100mbit burst 32kb latency 50ms' " +
          fake_nodes("2,2") + "fabmark-bandwidth --pairs -S 16K -I 64 --per-stream --csv -");
  ASSERT_THAT(outcome, Ends(0, "rank 1 on node1 to rank 3 on node2, stream 0 on fab0"));
  const Row row = outcome.rows().at(0);
  EXPECT_EQ(row.number("total_bytes"), 2 * 64 * 16384);
  EXPECT_LE(row.number("total_bytes"), 12.5 * row.number("elapsed_us") + 32768);
}

}  // namespace
}  // namespace fabmark::test
