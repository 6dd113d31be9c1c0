#include "compute/device/devices.hpp"

namespace fabmark::test {
namespace {

using namespace compute;

const std::string pingpong = "fabmark-pingpong --local --memory cuda -w 0 ";
const std::string bandwidth = "fabmark-bandwidth --local --memory cuda -w 0 ";

using TwoHostsOnDevice = OnDevice;

TEST_P(TwoHostsOnDevice, StageEveryPatternExactly) {
  expect_exact(launcher() + pingpong + "-S 0,1,2049K,17M -I 2 --staged", kind(), "path=staged");
  expect_exact(launcher() + bandwidth + "-S 0,100,2049K -I 70 -W 9 --staged", kind(), "path=staged");
  expect_exact(launcher() + bandwidth + "-S 100,2049K -I 13 -W 5 --staged --bidirectional -p tcp", kind(),
               "path=staged");
  expect_exact(launcher() + bandwidth + "-S 100 -I 300 -W 100 -v --staged --bidirectional --pattern stream",
               kind(), "path=staged");
}

TEST_P(TwoHostsOnDevice, FindAPathThatWorks) {
  // shm grants FI_HMEM whether or not libfabric can register this memory.
  const auto rows = expect_exact(launcher() + pingpong + "-S 1,300K -I 3 -v --burst 3", kind(), "path=");
  for (const Row& row : rows) EXPECT_THAT(row.at("cpu"), HasSubstr("(" + kind() + " device 0)"));
}

ON_EACH_DEVICE(TwoHostsOnDevice);

TEST(TwoHostsOnStandIn, RegisterDeviceMemoryWhereTheProviderTakesIt) {
  const std::string granted = on_strict_stand_in("STRICT_HMEM=1 STAND_IN_DEVICES=2");
  const auto rows = expect_exact(granted + pingpong + "-S 0,8,300K -I 3 -v", "stand-in", "path=direct");
  for (const Row& row : rows) EXPECT_THAT(row.at("cpu"), ::testing::ContainsRegex("device 0.*device 1"));
  expect_exact(granted + bandwidth + "-S 8,70K -I 20 -W 8 --bidirectional -e msg -p tcp --device 1",
               "stand-in", "path=direct");
  expect_exact(granted + bandwidth + "-S 8,2049K -I 12 -W 5 --pattern stream --tagged --staged", "stand-in",
               "path=staged");
}

TEST(TwoHostsOnStandIn, BothSidesStageIfOneMust) {
  Server server(on_strict_stand_in("STRICT_HMEM=2") + "fabmark-bandwidth");
  expect_exact(server.client(on_strict_stand_in("STRICT_HMEM=1") +
                             "fabmark-bandwidth --memory cuda -S 2049K -I 9 -w 0 -W 6 --bidirectional"),
               "stand-in", "path=staged");
  EXPECT_EQ(server.wait().status, 0);
}

TEST(TwoHostsOnStandIn, FindWrongDataOnEitherPath) {
  for (const char* settings : {"STRICT_CORRUPT=2", "STRICT_CORRUPT=2 STRICT_HMEM=1"}) {
    EXPECT_THAT(run(on_strict_stand_in(settings) + pingpong + "-S 1K -I 3 -v"), Ends(1, "wrong data"));
  }
}

TEST(TwoHostsOnStandIn, ReportTheDevicesFaultsOnBothSides) {
  for (const auto& [fault, timeout, status, words] :
       {std::tuple{"STAND_IN_BYTES=99999", "60", 2, "out of memory"},
        {"STAND_IN_FAIL=20", "60", 3, "copy of the stand-in failed"},
        {"STAND_IN_HANG=20", "2", 3, "finished nothing for 2 s"}}) {
    Server server(on_stand_in(fault) + "fabmark-pingpong --timeout " + timeout);
    EXPECT_THAT(run(server.client(on_stand_in() + "fabmark-pingpong --memory cuda -S 1M -I 99")),
                Ends(status, words));
    EXPECT_THAT(server.wait(), Ends(status, words));
  }
}

TEST(TwoHostsOnStandIn, RefuseWhatTheyCannotDo) {
  for (const auto& [options, words] : {std::pair{"-e dgram", "needs -e rdm"},
                                       {"-t counter", "needs -t queue"},
                                       {"-c sread", "cannot wake"},
                                       {"-j 8", "cannot be injected"},
                                       {"--device 1", "there is no device 1"}}) {
    EXPECT_THAT(run(on_stand_in() + pingpong + options), Ends(2, words));
  }
  EXPECT_THAT(run("fabmark-pingpong --local --staged"), Ends(2, "--staged needs --memory cuda"));
}

TEST(TwoHostsWithoutGpu, SayWhy) {
  const std::string hidden = "env CUDA_VISIBLE_DEVICES= ";
  EXPECT_THAT(run(hidden + pingpong), Ends(2, "--memory cuda: "));
  Server server(hidden + "fabmark-pingpong");
  EXPECT_THAT(run(server.client(on_stand_in() + "fabmark-pingpong --memory cuda")),
              Ends(2, "says: --memory cuda: "));
  EXPECT_EQ(server.wait().status, 2);
}

}  // namespace
}  // namespace fabmark::test
