#include "coll/select/table.hpp"

#include <gmock/gmock.h>

#include <random>

#include "support/errors.hpp"
#include "support/mpi.hpp"

namespace fabmark::test {
namespace {

using coll::BufferKind, coll::Collective, coll::InPlace, coll::TuningTable;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

constexpr std::string_view two_rules =
    "allreduce 1k-16k private in-place algorithm=ring stores=streaming take=no  # a comment\n"
    "\n"
    "allreduce 0-inf direction=pull path=single-copy tile=64K\n"
    "topology 2+2,4\n";

TEST(TuningTable, TheFirstRuleThatMatchesCounts) {
  const TuningTable table = TuningTable::parse(two_rules);
  const auto line_for = [&](std::uint64_t bytes, BufferKind buffers, InPlace in_place) {
    return table.find(Collective::allreduce, bytes, buffers, in_place)->line;
  };
  EXPECT_EQ(line_for(1024, BufferKind::ordinary, InPlace::yes), 1);
  EXPECT_EQ(line_for(1023, BufferKind::ordinary, InPlace::yes), 3);
  EXPECT_EQ(line_for(16384, BufferKind::ordinary, InPlace::yes), 3);
  EXPECT_EQ(line_for(1024, BufferKind::shared, InPlace::yes), 3);
  EXPECT_EQ(line_for(1024, BufferKind::ordinary, InPlace::no), 3);
  EXPECT_EQ(table.find(Collective::alltoall, 1024, BufferKind::shared, InPlace::no), nullptr);
  EXPECT_EQ(text_of(table.rules[1].choices), "direction=pull path=single-copy tile=64k");
}

TEST(TuningTable, ReadsWhatItPrintsAndWhatWindowsSaves) {
  const std::string text = TuningTable::parse(two_rules).text();
  EXPECT_EQ(TuningTable::parse(text).text(), text);
  EXPECT_EQ(TuningTable::parse(text).rules[0].take, false);
  EXPECT_EQ(TuningTable::parse(replaced(two_rules, {{"\n", "\r\n"}, {" ", "\t"}})).text(), text);
}

TEST(TuningTable, OneOfVersion01OpensWhole) {
  const TuningTable table =
      TuningTable::parse(read_file(FABMARK_SOURCE_DIR "/tests/bench/tune/version-0.1/tuning.txt"));
  EXPECT_EQ(table.topology, "2");
  ASSERT_EQ(table.rules.size(), 16);
  EXPECT_EQ(text_of(table.rules[6].choices), "algorithm=mesh path=bounce stores=mixed tile=128k");
}

TEST(TuningTable, AMistakeIsNamedWithItsLine) {
  for (const auto& [rule, message] : std::vector<std::pair<std::string, std::string>>{
           {"allreduse 0-inf tile=1k", "'allreduse' is not one of"},
           {"allreduce", "a range of sizes"},
           {"allreduce 4k tile=1k", "'4k' is not a range"},
           {"allreduce 4k-4k tile=1k", "'4k-4k' holds no size"},
           {"allreduce 0-inf shared", "the rule sets nothing"},
           {"allreduce 0-inf shared private tile=1k", "'private' follows 'shared'"},
           {"allreduce 0-inf tile = 1k", "'tile' is not shared"},
           {"allreduce 0-inf tile=0", "a tile holds at least one byte"},
           {"allreduce 0-inf tile=1k tile=2k", "'tile' is given twice"},
           {"allreduce 0-inf stores=fast", "'fast' is not one of ordinary, "},
           {"allreduce 0-inf take=1", "'1' is not one of yes, no"},
           {"allreduce 0-inf speed=high", "'speed' is not one of"},
           {"topology 4", "'topology' is given twice"}}) {
    const std::string text = "topology 2\n#\n" + rule;
    EXPECT_FAILS(UsageError, TuningTable::parse(text), "line 3: " + message);
  }
}

TEST(TuningTable, ATableThatIsCutOffIsNeverTakenForItsJob) {
  for (std::size_t length = 0; length + 1 < two_rules.size(); ++length) try {
      EXPECT_NE(TuningTable::parse(two_rules.substr(0, length)).topology, "2+2,4");
    } catch (const UsageError&) {
      continue;
    }
}

TEST(TuningTable, WhateverADamagedTableReadsAsItPrintsAgain) {
  std::mt19937 random(1);
  int accepted = 0;
  for (int attempt = 0; attempt < 1000; ++attempt) {
    std::string text(two_rules);
    text[random() % text.size()] = static_cast<char>(random());
    std::string printed;
    try {
      printed = TuningTable::parse(text).text();
    } catch (const UsageError&) {
      continue;
    }
    ++accepted;
    EXPECT_EQ(TuningTable::parse(printed).text(), printed);
  }
  EXPECT_GT(accepted, 10);
}

class TuningFile : public ::testing::Test {
 protected:
  /// A command for the ranks that have this table.
  std::string with_table(const std::string& name, std::string_view text) const {
    write_file(folder / name, text);
    return "env FABMARK_TUNING=" + folder / name + " fabmark-allreduce --backend hybrid -I 1 -w 0 --csv - ";
  }

  TempDir folder;
};

TEST_F(TuningFile, OverridesTheLibraryButNotAnOptionAndRowsSaySo) {
  const std::string program = with_table("table",
                                         "allreduce 0-inf private tile=2k\n"
                                         "allreduce 32k-128k algorithm=ring stores=streaming tile=8k\n"
                                         "topology 2");
  const std::vector<Row> rows = run(mpirun(2) + program + "-S 64K,128K").rows();
  ASSERT_THAT(column(rows, "algorithm"), ElementsAre("ring", "mesh"));
  EXPECT_THAT(column(rows, "wrong"), ElementsAre("0", "0"));
  EXPECT_THAT(rows[0].at("chosen"), HasSubstr("streaming,8k"));
  EXPECT_THAT(column(rows, "note"),
              ElementsAre(HasSubstr("line 2 of FABMARK_TUNING"), Not(HasSubstr("TUNING"))));

  const Row row = run(mpirun(2) + program + "-S 64K --algorithm mesh --tile 16K").rows().at(0);
  EXPECT_EQ(row.at("algorithm"), "mesh");
  EXPECT_THAT(row.at("chosen"), HasSubstr("streaming,16k"));
}

TEST_F(TuningFile, ABadOneEndsAllRanksWithItsCause) {
  const std::string good = with_table("good", "allreduce 0-inf tile=4k\ntopology any");
  const auto beside_good = [&](const std::string& other) { return mpirun(1) + good + ": -np 1 " + other; };
  for (const auto& [command, message] : std::vector<std::pair<std::string, std::string>>{
           {mpirun(2) + with_table("shape", "topology 2,2"), "made for topology 2,2, but this job has 2"},
           {beside_good(with_table("unknown", "topology 2\nalltoall 0-1k algorithm=ring")),
            "unknown: line 2: alltoall has no algorithm 'ring'"},
           {beside_good(replaced(good, {{"/good", "/missing"}})), "missing: No such file"},
           {beside_good(with_table("other", "allreduce 0-inf tile=8k\ntopology any")),
            "disagree on FABMARK_TUNING"},
           {beside_good(good.substr(good.find("fabmark-allreduce"))), "FABMARK_TUNING: unset here"}}) {
    const Outcome outcome = run(command);
    EXPECT_EQ(outcome.status, 2) << command;
    EXPECT_THAT(outcome.err, HasSubstr(message));
  }
}

}  // namespace
}  // namespace fabmark::test
