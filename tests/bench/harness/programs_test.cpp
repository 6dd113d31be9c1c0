#include <gmock/gmock.h>

#include <algorithm>
#include <csignal>
#include <filesystem>

#include "support/mpi.hpp"

namespace fabmark::test {
namespace {

class SamplesOfPrograms : public ::testing::Test {
 protected:
  /// Each row's samples end at its maximum, and lie within the launch's time. Returns how many each has.
  std::vector<std::size_t> counts(const std::string& command) const {
    const auto start = std::chrono::steady_clock::now();
    const Outcome outcome = run(command + " --histogram --csv - --samples " + path);
    const std::chrono::duration<double, std::micro> took = std::chrono::steady_clock::now() - start;
    EXPECT_EQ(outcome.status, 0) << outcome;
    EXPECT_THAT(outcome.err, ::testing::HasSubstr("100.0000%  *"));
    const std::vector<Row> rows = outcome.rows();
    std::vector<std::vector<double>> values(rows.size());
    for (const Row& sample : parse_csv(read_file(path))) {
      EXPECT_EQ(sample.at("run_id"), rows.at(0).at("run_id"));
      EXPECT_NEAR(std::stod(sample.at("time_us")), took.count() / 2, took.count() / 2);
      values.at(std::stoul(sample.at("row"))).push_back(std::stod(sample.at("value_us")));
    }
    std::vector<std::size_t> sizes;
    for (std::size_t i = 0; i < rows.size(); ++i) {
      sizes.push_back(values[i].size());
      if (values[i].empty()) continue;
      const std::string& longest = rows[i].at(rows[i].at("max_us").empty() ? "elapsed_us" : "max_us");
      EXPECT_NEAR(std::ranges::max(values[i]), std::stod(longest), 1e-5) << command << ": row " << i;
      EXPECT_NE(rows[i].at("cpu_percent"), "");
    }
    return sizes;
  }

  TempDir folder;
  std::string path = folder / "samples.csv";
};

TEST_F(SamplesOfPrograms, EachKindOfBenchmarkWritesThoseOfItsRows) {
  using ::testing::AllOf, ::testing::Each, ::testing::ElementsAre, ::testing::SizeIs;
  EXPECT_THAT(counts("fabmark-pingpong --local -p tcp -S 8,1K -I 30"), ElementsAre(30, 30));
  EXPECT_THAT(counts("fabmark-copy -S 64K -I 20"), Each(20));
  EXPECT_THAT(counts(mpirun(2) + "fabmark-allgather-add -S 4K -I 4 --overlap --backend hybrid,mpi"),
              ElementsAre(4, 4));
  EXPECT_THAT(counts(mpirun(2) + "fabmark-kmeans --rows 200 --backend hybrid"), Each(1));
  EXPECT_THAT(counts(mpirun(2) + "fabmark-links -S 4K -I 5 --threshold 100 --latency-factor 1e6"),
              AllOf(SizeIs(4), Each(::testing::Gt(0))));
}

TEST_F(SamplesOfPrograms, AnInterruptedRunKeepsWholeLines) {
  Process pingpong("exec fabmark-pingpong --local -p tcp -S 8 --duration 100 --samples " + path);
  ASSERT_TRUE(eventually([&] { return std::filesystem::exists(path); }));
  pingpong.signal(SIGTERM);
  EXPECT_EQ(pingpong.wait().status, 128 + SIGTERM);
  EXPECT_TRUE(read_file(path).ends_with("\r\n"));
  EXPECT_EQ(parse_csv(read_file(path)).back().at("row"), "0");
}

}  // namespace
}  // namespace fabmark::test
