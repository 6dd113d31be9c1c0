#include <fmt/format.h>
#include <gmock/gmock.h>

#include <filesystem>

#include "results/workload/workload.hpp"
#include "support/mpi.hpp"
#include "support/sanitizers.hpp"
#include "util/text.hpp"

namespace fabmark::test {
namespace {

using results::Workload;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;

class Profile : public ::testing::Test {
 protected:
  void SetUp() override {
    if (sanitized) GTEST_SKIP() << "a sanitizer's library must be loaded first";
  }

  Outcome profile(const std::string& launcher, const std::string& program) const {
    return run(launcher + "fabmark-profile -o " + file + " " + program);
  }

  Workload written() const { return Workload::parse(read_file(file), file); }

  /// Each operation as "REPEAT COLLECTIVE GROUPS OPTION=VALUE...".
  std::vector<std::string> calls() const {
    const Workload workload = written();
    std::vector<std::string> all;
    for (const Workload::Operation& operation : workload.operations) {
      std::string& text = all.emplace_back(fmt::format("{} {}", operation.repeat, operation.collective));
      if (operation.async) text += " async";
      for (const auto& members : operation.group.empty() ? decltype(workload.groups)::mapped_type()
                                                         : workload.groups.at(operation.group))
        text += fmt::format(" [{}]", joined(members, " ", [](int rank) { return std::to_string(rank); }));
      for (const auto& [key, value, line] : operation.options) {
        if (key != "buffers") text += fmt::format(" {}={}", key, replaced(trim(value), {{"\n", "/"}}));
      }
    }
    return all;
  }

  TempDir folder;
  std::string file = folder / "w.toml";
};

TEST_F(Profile, HasExactlyTheProgramsCallsAndTheyReplay) {
  const Outcome outcome = profile(mpirun(4), "known_calls mixed");
  ASSERT_EQ(outcome.status, 0) << outcome;
  EXPECT_EQ(outcome.out, "");
  EXPECT_THAT(
      calls(),
      ::testing::UnorderedElementsAre(
          "300 allreduce bytes=8 dtype=fp64 op=sum", "5 broadcast bytes=1001 dtype=int8 root=2",
          "1 reduce bytes=64 dtype=fp32 op=max in-place=true", "1 scatter bytes=48 dtype=int32",
          "1 gather counts=0,1,2,3 dtype=fp64 root=1",
          "1 alltoall matrix=0 1 2 3/2 3 4 5/4 5 6 7/6 7 8 9 dtype=int8",
          "2 alltoall matrix=0 100 200 300/200 300 400 500/400 500 600 700/600 700 800 900 dtype=int8",
          "2 allgather [0 2] [1 3] bytes=1024 dtype=fp64", "2 allreduce [1 3] bytes=512 dtype=fp64 op=sum",
          "7 alltoall async bytes=128 dtype=fp64"));
  for (const char* line :
       {"\ncomputing ", "\npoint-to-point +21 ", "\nother collectives +1 ", "could save at most"})
    EXPECT_THAT(outcome.err, ContainsRegex(line));

  const Outcome replayed = run(mpirun(4) + "fabmark-replay -I 2 -w 0 -v --csv - " + file);
  ASSERT_EQ(replayed.status, 0) << replayed;
  const std::vector<Row> rows = replayed.rows();
  ASSERT_EQ(rows.size(), 3 * 11);
  EXPECT_THAT(column(rows, "wrong"), ::testing::Each("0"));
  // Rank 0, which reports, is not in this call's group.
  const auto outside = std::ranges::find_if(
      rows, [](const Row& row) { return row.at("variant").starts_with("allreduce 512"); });
  EXPECT_EQ(outside->at("bytes") + " " + outside->at("dtype"), "512 fp64");
}

TEST_F(Profile, NamesALateRankAndItsHost) {
  SKIP_WITHOUT_FAKE_NODES();
  const Outcome outcome = profile(fake_nodes("1,1"), "known_calls late 1");
  EXPECT_THAT(outcome.err, HasSubstr("wait most for rank 1 on node2"));
  // The program has measured how long its ranks really waited.
  EXPECT_NEAR(*written().operations[0].waiting_us / std::stod(outcome.out), 1, 0.15);
}

TEST_F(Profile, BlamesNeitherARankThatWasKeptWaitingNorOneOfEquals) {
  EXPECT_THAT(profile(mpirun(3), "known_calls late-to-root 2").err, HasSubstr("wait most for rank 2 "));
  EXPECT_THAT(profile(mpirun(3), "known_calls late -1").err, HasSubstr("No one rank is the cause"));
}

TEST_F(Profile, BinsChangingSizesAndRaisesNoFloatingPointFlag) {
  const Outcome outcome = profile(mpirun(2), "known_calls sizes");
  ASSERT_EQ(outcome.status, 0) << outcome;
  std::uint64_t count = 0;
  double bytes = 0;
  for (const Workload::Operation& operation : written().operations) {
    count += operation.repeat;
    bytes += static_cast<double>(operation.repeat) * std::stod(operation.options[0].value);
  }
  EXPECT_LT(written().operations.size(), 30);
  EXPECT_EQ(count, 4000);
  EXPECT_NEAR(bytes / (8.0 * 4000 * 4001 / 2), 1, 0.001);
}

TEST_F(Profile, SeesFortranOnceWithOrWithoutTheMpiLayer) {
  if (run("mpifort --version").status != 0) GTEST_SKIP() << "needs mpifort";
  const std::string program = folder / "collectives";
  ASSERT_EQ(
      run("mpifort -DUSE_MPI_F08 " FABMARK_SOURCE_DIR "/tests/pmpi/collectives.F90 -o " + program).status, 0);
  for (const char* variables : {"", "env FABMARK_MPI_TAKE=all LD_PRELOAD=" FABMARK_PMPI " "}) {
    EXPECT_EQ(profile(mpirun(2) + variables, program).out, "right\n");
    EXPECT_THAT(calls(), ::testing::AllOf(
                             ::testing::SizeIs(9), ::testing::Contains("10 barrier"),
                             ::testing::Contains("10 allreduce bytes=96 dtype=fp64 op=sum in-place=true")));
  }
}

TEST_F(Profile, KeepsTheProgramsStatusAndOptionsAndSaysIfThereIsNoProfile) {
  EXPECT_EQ(profile(mpirun(1), "known_calls fails").status, 7);
  const Outcome outcome = profile("", "printf '%s ' -o --help");
  EXPECT_EQ(outcome.out, "-o --help ");
  EXPECT_THAT(profile("", "true").err, HasSubstr("there is no profile"));
  EXPECT_THAT(profile("", "absent-program").err, HasSubstr("cannot run 'absent-program'"));
}

TEST_F(Profile, ReplacesNoFileButAnEarlierProfile) {
  write_file(file, "the program's input\n");
  const Outcome outcome = profile("", "touch " + folder / "ran");
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, HasSubstr("would be overwritten"));
  EXPECT_EQ(read_file(file), "the program's input\n");
  EXPECT_FALSE(std::filesystem::exists(folder / "ran"));
}

}  // namespace
}  // namespace fabmark::test
