#include <gmock/gmock.h>

#include <set>

#include "bench/memcpy/copy_benchmark.hpp"
#include "support/process.hpp"

namespace fabmark {
namespace {

using namespace bench;

using ::testing::HasSubstr;

TEST(CopyProgram, VerifiesEveryVariantAndItsRatesFollowFromItsRows) {
  const auto outcome = test::run(
      "fabmark-copy -S 0,1,1001,300K -I 3 -w 1 -v --dtype fp32,fp16,int64 --parallel-copy-size 512 --csv -");
  ASSERT_EQ(outcome.status, 0) << outcome;
  std::set<std::string> seen;
  for (const test::Row& row : outcome.rows()) {
    EXPECT_EQ(row.at("wrong"), "0");
    EXPECT_EQ(row.at("iterations"), "3");
    if (row.at("bytes") != "307200") continue;
    seen.insert(row.at("variant") + " " + row.at("dtype"));
    EXPECT_NEAR(row.number("mb_per_s") * row.number("elapsed_us") / (3 * 307200), 1, 0.01);
  }
  EXPECT_THAT(seen, ::testing::IsSupersetOf({"memcpy ", "parallel-copy ", "cast fp32->bf16", "add fp32",
                                             "cast fp16->fp32", "add int64"}));
  EXPECT_THAT(outcome.err, HasSubstr("crossover"));
}

TEST(CopyProgram, AMedianOfFewIterationsSaysSo) {
  const auto note = [](const std::string& options) {
    return test::run("fabmark-copy -S 1M --csv - " + options).rows().at(0).at("note");
  };
  EXPECT_THAT(note("-S 8M --duration 0.001"), HasSubstr("the median is of only "));
  EXPECT_EQ(note("-I 9"), "the median is of only 9 iterations");
  EXPECT_EQ(note("-I 10"), "");
}

TEST(CopyProgram, RefusesBadRequests) {
  for (const auto& [command, message] : std::map<std::string, std::string>{
           {"fabmark-copy --dtype fp4", "'fp4' is not one of"},
           {"fabmark-copy --dtype fp8", "fp8 elements can only be moved"},
           {"fabmark-copy -S 1T", "not enough memory"},
           {"FABMARK_PARALLEL_COPY_SIZE=x fabmark-copy", "FABMARK_PARALLEL_COPY_SIZE"}}) {
    const auto outcome = test::run(command);
    EXPECT_EQ(outcome.status, 2) << outcome;
    EXPECT_THAT(outcome.err, HasSubstr(message));
  }
}

TEST(CopyProgram, CrossoverIsWhereThreadsStopLosing) {
  EXPECT_EQ(describe_crossover({{1024, 1.9}, {2048, 0.9}, {4096, 1.1}, {8192, 1.5}, {16384, 1.2}}),
            "crossover: threads beat memcpy from 4k on, and most at 8k, by 1.50x");
  EXPECT_THAT(describe_crossover({{1024, 1.2}, {2048, 0.9}}), HasSubstr("no crossover"));
}

}  // namespace
}  // namespace fabmark
