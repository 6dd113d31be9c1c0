#include <fmt/core.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <csignal>
#include <filesystem>

#include "support/process.hpp"
#include "util/text.hpp"
#include "util/units.hpp"

// The runner takes over its process's signals, so it is tested through fabmark-ab.
namespace fabmark::test {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

class Commands : public ::testing::Test {
 protected:
  Commands() {
    write_file(folder / "rows.csv", "benchmark,p50_us\npingpong,1\n");
    write_file(folder / "stay", "echo $$ >>pids; exec sleep 100\n");
  }

  /// Runs the script on both sides.
  std::string ab(const std::string& script, const std::string& options = "",
                 const std::string& before = "") const {
    write_file(folder / "script", script);
    return fmt::format("cd '{}'; {} exec fabmark-ab '. ./script' '. ./script' --out kept {}", folder.path(),
                       before, options);
  }

  std::size_t started() const { return words_of(read_file(folder / "pids")).size(); }

  std::size_t running() const {
    const std::string pids = read_file(folder / "pids");
    return static_cast<std::size_t>(std::ranges::count_if(words_of(pids), [](std::string_view pid) {
      return std::filesystem::exists("/proc/" + std::string(pid));
    }));
  }

  std::uint64_t kept_bytes() const {
    std::uint64_t bytes = 0;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(folder / "kept"))
      bytes += entry.is_regular_file() ? entry.file_size() : 0;
    return bytes;
  }

  /// Leaves processes in another group, in another session, and there as an orphan.
  const std::string scatter = "timeout 100 sh stay & setsid sh stay & (setsid sh stay &)\n";

  TempDir folder;
};

TEST_F(Commands, ATimeoutEndsEveryProcessOfTheCommand) {
  const Outcome outcome = run(ab(scatter + "sh stay", "--timeout 1"));
  EXPECT_EQ(outcome.status, 3) << outcome;
  EXPECT_EQ(running(), 0);
}

TEST_F(Commands, AnInterruptedOrKilledRunnerLeavesNothing) {
  for (const int signal : {SIGTERM, SIGKILL}) {
    std::filesystem::remove(folder / "pids");
    Process process(ab(scatter + "sh stay", "--append"));
    ASSERT_TRUE(eventually([&] { return started() == 4; }));
    process.signal(signal);
    EXPECT_EQ(process.wait().status, 128 + signal);
    if (signal == SIGKILL) eventually([&] { return running() == 0; }, std::chrono::seconds(30));
    EXPECT_EQ(running(), 0) << signal;
  }
}

TEST_F(Commands, WhatIgnoresSigtermIsKilledAndTheCommandKeepsItsStatus) {
  const Outcome outcome =
      run(ab("trap '' TERM; setsid sh stay & until [ -s pids ]; do sleep 0.01; done; exit 7"));
  EXPECT_THAT(outcome.err, HasSubstr("exited with status 7"));
  EXPECT_EQ(running(), 0);
}

TEST_F(Commands, AChildThatTheRunnerInheritedIsLeftAlone) {
  Process process(ab("cat rows.csv", "--pairs 1", "(until [ -e go ]; do sleep 0.01; done; touch alive) &"));
  ASSERT_TRUE(eventually([&] { return !process.out().empty(); }));
  write_file(folder / "go", "");
  EXPECT_TRUE(eventually([&] { return std::filesystem::exists(folder / "alive"); }));
}

TEST_F(Commands, AFloodIsCutOffAndLittleOfItIsKeptOrQuoted) {
  for (const auto& [script, limit] : {std::pair{"tr '\\0' . </dev/zero >&2", "16 MiB to standard error"},
                                      {"yes", "3000000 lines to standard output"}}) {
    std::filesystem::remove_all(folder / "kept");
    const Outcome outcome = run(ab(script));
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.err, AllOf(HasSubstr("ended for printing more than"), HasSubstr(limit)));
    EXPECT_LT(outcome.err.size(), 1000);
    EXPECT_LT(kept_bytes(), 2 * MiB);
  }
}

}  // namespace
}  // namespace fabmark::test
