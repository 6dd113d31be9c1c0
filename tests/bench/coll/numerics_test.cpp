#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "support/mpi.hpp"
#include "support/process.hpp"

namespace fabmark::test {
namespace {

nlohmann::json numerics_rows(int ranks, const std::string& options) {
  const Outcome outcome = run(mpirun(ranks) + "fabmark-numerics -S 64K -I 1 -w 0 " + options + " --json");
  EXPECT_EQ(outcome.status, 0) << outcome;
  return nlohmann::json::parse(outcome.out).at("rows");
}

TEST(Numerics, TellsTheOneOrderFromARing) {
  const nlohmann::json rows = numerics_rows(5, "--dtype bf16 --backend hybrid --algorithm auto,ring");
  ASSERT_EQ(rows.size(), 2);
  for (const nlohmann::json& row : rows) {
    const bool is_ring = row["algorithm"] == "ring";
    EXPECT_EQ(row["same_on_all_ranks"], true);
    EXPECT_EQ(row["same_when_repeated"], true);
    EXPECT_EQ(row["same_at_any_length"], !is_ring);
    EXPECT_EQ(row["mean_ulp"] < 0.26, !is_ring) << row;
    EXPECT_EQ(row["max_ulp"] < 0.501, !is_ring) << row;
    EXPECT_GT(row["mean_ulp"], 0.2);
  }
}

TEST(Numerics, HoldsDoublesAgainstASumThatIsMoreExact) {
  for (const nlohmann::json& row : numerics_rows(2, "--dtype fp64")) {
    EXPECT_EQ(row["max_ulp"], 0.5) << row;
    EXPECT_EQ(row["same_at_any_length"], true) << row;
  }
}

TEST(Numerics, RefusesSumsThatCannotRound) {
  const Outcome outcome = run(mpirun(2) + "fabmark-numerics --dtype int32");
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, ::testing::HasSubstr("choose a floating-point type"));
}

}  // namespace
}  // namespace fabmark::test
