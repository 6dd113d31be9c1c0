#include <set>

#include "compute/device/devices.hpp"
#include "support/mpi.hpp"

namespace fabmark::test {
namespace {

using namespace compute;

using ::testing::ElementsAre;

const std::string gather_add = "fabmark-allgather-add --memory cuda -v -I 2 -w 0 ";
const std::string allreduce = "fabmark-allreduce --memory cuda -v -I 2 -w 0 ";

/// Each back end with its path.
std::set<std::string> paths_of(const std::vector<Row>& rows) {
  std::set<std::string> paths;
  for (const Row& row : rows) {
    const std::string& settings = row.at("settings");
    paths.insert(row.at("backend") + " " + settings.substr(0, settings.find(' ')));
  }
  return paths;
}

class CollectivesOnDevice : public OnDevice {
 protected:
  static std::vector<Row> exact(int ranks, const std::string& command) {
    return expect_exact(mpirun(ranks) + launcher() + command + " --staged", kind(), "");
  }
};

TEST_P(CollectivesOnDevice, AllgatherAddIsExact) {
  exact(1, gather_add + "-S 0,4,70000 --order gather-first --out-dtype fp16");
  const auto rows = exact(2, gather_add + "-S 0,2,70002 --dtype fp16 --tile 4K --in-place --progress server");
  EXPECT_THAT(paths_of(rows), ElementsAre("fabric path=staged", "hybrid path=ipc", "mpi path=staged"));
  exact(4, gather_add + "-S 20002 --dtype bf16 --tile 3K --order gather-first --in-place --algorithm all");
}

TEST_P(CollectivesOnDevice, AllreduceIsExact) {
  exact(4, allreduce + "-S 2,20002 --dtype bf16 --tile 3K --algorithm all");
}

TEST_P(CollectivesOnDevice, MapWithinANodeAndStageBetweenNodes) {
  const auto rows =
      exact(4, gather_add + "-S 20004 --tile 3K --out-dtype bf16 --topology 2,2 --algorithm all -p tcp");
  EXPECT_THAT(paths_of(rows), ElementsAre("fabric path=staged", "hybrid path=ipc+staged", "mpi path=staged"));
  exact(3,
        allreduce + "-S 20004 --tile 3K --op max --in-place --topology 2,1 --algorithm all --backend hybrid");
}

ON_EACH_DEVICE(CollectivesOnDevice);

TEST(CollectivesOnStandIn, RegisterDeviceMemoryWhereTheProviderTakesIt) {
  const std::string granted = on_strict_stand_in("STRICT_HMEM=1 STAND_IN_DEVICES=2");
  const std::string options = "-S 4,20004 --tile 3K --algorithm all";
  const auto rows = expect_exact(
      mpirun(3) + granted + gather_add + options + " --order gather-first --topology 2,1", "stand-in", "");
  EXPECT_THAT(paths_of(rows), ElementsAre("fabric path=direct", "hybrid path=ipc+direct", "mpi path=staged"));
  EXPECT_THAT(rows.at(0).at("cpu"), ::testing::ContainsRegex("device 0.*device 1"));
  expect_exact(mpirun(2) + granted + allreduce + options + " --backend fabric --device 1", "stand-in",
               "path=direct");
}

/// Rank 1 gets `settings` too.
std::string two_ranks(const std::string& settings, const std::string& command) {
  return mpirun(1) + on_strict_stand_in("STRICT_HMEM=1") + command + " : -np 1 " +
         on_strict_stand_in("STRICT_HMEM=1 " + settings) + command;
}

TEST(CollectivesOnStandIn, AllStageIfOneMustAndWrongDataIsFound) {
  const Outcome outcome =
      run(two_ranks("STRICT_HMEM=2 STRICT_CORRUPT=2", allreduce + "-S 64K --backend fabric --csv -"));
  EXPECT_EQ(outcome.status, 1) << outcome;
  EXPECT_THAT(paths_of(outcome.rows()), ElementsAre("fabric path=staged"));
}

TEST(CollectivesOnStandIn, AllStageAndSayWhyIfOneRankHasNoIpc) {
  const Outcome outcome = run(two_ranks("STAND_IN_NO_IPC=1", gather_add + "-S 4,20004 --tile 3K --csv -"));
  EXPECT_EQ(outcome.status, 0) << outcome;
  const std::vector<Row> rows = outcome.rows();
  EXPECT_THAT(paths_of(rows), ElementsAre("fabric path=staged", "hybrid path=staged", "mpi path=staged"));
  for (const Row& row : rows) {
    EXPECT_EQ(row.at("wrong"), "0");
    if (row.at("backend") == "mpi") continue;
    EXPECT_THAT(row.at("note"), ::testing::ContainsRegex("staged through host memory.*rank 1 .*refuses IPC"));
  }
  expect_exact(mpirun(3) + on_stand_in("STAND_IN_NO_IPC=1") + allreduce +
                   "-S 20004 --tile 3K --topology 2,1 --algorithm all --backend hybrid",
               "stand-in", "path=staged");
}

TEST(CollectivesOnStandIn, OneRanksFaultEndsAll) {
  const Outcome full = run(two_ranks("STAND_IN_BYTES=99999", gather_add + "-S 1M"));
  EXPECT_THAT(full, AllOf(Ends(2, "rank 1"), Ends(2, "out of memory")));
  const Outcome fault =
      run(two_ranks("STAND_IN_FAIL=20", gather_add + "-S 64K --tile 1K --backend hybrid --progress server"));
  EXPECT_THAT(fault, AllOf(Ends(3, "rank 1"), Ends(3, "copy of the stand-in failed")));
}

TEST(CollectivesOnStandIn, RefuseWhatTheyCannotDo) {
  for (const auto& [command, words] : {std::pair{allreduce + "--layout vector:1:2", "--layout"},
                                       {gather_add + "--out-dtype fp64", "not fp64"},
                                       {"fabmark-alltoall --memory cuda", "fabmark-allreduce"}}) {
    EXPECT_THAT(run(mpirun(1) + on_stand_in() + command), Ends(2, words));
  }
}

}  // namespace
}  // namespace fabmark::test
