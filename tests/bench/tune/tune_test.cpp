#include <gmock/gmock.h>

#include "bench/tune/comparer.hpp"
#include "bench/tune/findings.hpp"
#include "open_mpi.hpp"
#include "support/mpi.hpp"

namespace fabmark::test {
namespace {

using ::testing::Contains;
using ::testing::Each;
using ::testing::HasSubstr;
using ::testing::IsSupersetOf;

std::string classes_of(std::initializer_list<std::size_t> all_bytes) {
  std::vector<bench::Size> sizes;
  for (const std::size_t bytes : all_bytes) sizes.push_back({bytes, bytes});
  return joined(bench::size_classes(sizes), " ", [](const auto& each) { return each.range.text(); });
}

TEST(Tune, ASizeStandsForThoseHalfWayToTheNext) {
  EXPECT_EQ(classes_of({256, 64, 4096}), "32-128 128-1k 1k-8k");
  EXPECT_EQ(classes_of({0}), "0-inf");
  EXPECT_EQ(classes_of({0, 4, 5}), "0-1 1-5 5-10");
}

TEST(Tune, OnlyAdjoiningSizesWithOneWinnerShareARule) {
  const auto rules =
      bench::merged<char>({{{1, 2}, 'a', 1.5}, {{2, 4}, 'a', 1.25}, {{4, 8}, 'b', 2}, {{9, 16}, 'b', 3}});
  const auto text = [](const auto& rule) {
    return fmt::format("{} {} {}", rule.sizes.text(), rule.way, rule.gain_text());
  };
  EXPECT_EQ(joined(rules, "; ", text), "1-4 a 1.25x to 1.50x; 4-8 b 2.00x; 9-16 b 3.00x");
}

TEST(Tune, TheDefaultStaysUnlessAnotherWayIsClearlyFaster) {
  EXPECT_EQ(bench::clear_winner({1, 1.04, 0.5}), 0);
  EXPECT_EQ(bench::clear_winner({1, 1.1, 1.3, 0}), 2);
}

TEST(Tune, ChecksEachWayAndWritesFilesForItsJob) {
  SKIP_WITHOUT_OPEN_MPI();
  const TempDir folder;
  const Outcome outcome =
      run(mpirun(2) + "fabmark-tune --collective allreduce,barrier -S 64K -I 3 -w 0 --csv - -o " +
          folder / "table" + " --mpi-rules " + folder / "rules");
  ASSERT_EQ(outcome.status, 0) << outcome;
  const std::vector<Row> rows = outcome.rows();
  EXPECT_THAT(column(rows, "wrong"), Each("0"));
  EXPECT_THAT(column(rows, "algorithm"),
              IsSupersetOf({"ring", "rabenseifner", "0:default", "1:basic_linear", "6:tree"}));
  EXPECT_THAT(column(rows, "algorithm"), ::testing::Not(Contains("4:ring")));
  EXPECT_THAT(column(rows, "variant"), Contains("sum/in-place/read-output"));
  EXPECT_THAT(column(rows, "chosen"), Contains(HasSubstr("streaming")));
  EXPECT_EQ(coll::TuningTable::parse(read_file(folder / "table")).topology, "2");
  EXPECT_THAT(read_file(folder / "rules"), HasSubstr("2 3  # allreduce"));
  EXPECT_THAT(outcome.err, HasSubstr("coll_tuned_dynamic_rules_filename " + folder / "rules"));
}

TEST(Tune, PrintsTheTableInForce) {
  const TempDir folder;
  write_file(folder / "table", "allreduce 0-8k private algorithm=ring\ntopology any\n");
  const Outcome outcome = run(mpirun(2) + "env FABMARK_TUNING=" + folder / "table" +
                              " fabmark-tune --print --collective allreduce -S 4K,64K");
  const coll::TuningTable table = coll::TuningTable::parse(outcome.out);
  const auto algorithm = [&](std::uint64_t bytes, coll::BufferKind buffers) {
    const coll::TuningRule* rule = table.find(coll::Collective::allreduce, bytes, buffers, coll::InPlace::no);
    return rule != nullptr ? name_of(rule->choices.algorithm) : "no rule";
  };
  EXPECT_EQ(algorithm(4 * KiB, coll::BufferKind::ordinary), "ring");
  EXPECT_EQ(algorithm(64 * KiB, coll::BufferKind::ordinary), "mesh");
  EXPECT_EQ(algorithm(64 * KiB, coll::BufferKind::shared), "mesh");
  EXPECT_THAT(outcome.out, ::testing::ContainsRegex("algorithm=ring [^#]*# algorithm: table, path: "));
  EXPECT_THAT(outcome.out, ::testing::ContainsRegex("algorithm=mesh [^#]*# algorithm: rule, direction: "));
}

TEST(Tune, SaysWhatItsTimeLimitLeftOut) {
  const Outcome outcome =
      run(mpirun(2) + "fabmark-tune --collective allreduce -S 64,1K --duration 0.1 --time-limit 0.1");
  EXPECT_EQ(outcome.status, 0) << outcome;
  EXPECT_THAT(outcome.out, HasSubstr("7 of 8 sizes were left out"));
}

}  // namespace
}  // namespace fabmark::test
