#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <csignal>
#include <filesystem>
#include <memory>
#include <thread>

#include "results/fixtures.hpp"
#include "results/schema/csv_file.hpp"
#include "results/schema/formats.hpp"
#include "support/process.hpp"

namespace fabmark::test {
namespace {

namespace fs = std::filesystem;

class Outputs : public ::testing::Test {
 protected:
  Outcome in_folder(const std::string& command) const {
    return run(fmt::format("cd '{}' && {}", folder.path(), command));
  }

  TempDir folder;
  std::string path = folder / "file";
  std::string link = folder / "link";
};

TEST_F(Outputs, ADocumentReplacesTheOldFileOnlyWhenFinished) {
  write_file(path, "old");
  OutputFile("-o", path).write_part("half");
  EXPECT_EQ(read_file(path), "old");
  OutputFile file("-o", path);
  file.write_part("first ");
  file.write_part("second");
  EXPECT_EQ(read_file(path), "old");
  file.finish();
  EXPECT_EQ(read_file(path), "first second");
  EXPECT_EQ(in_folder("ls -A").out, "file\n");
}

TEST_F(Outputs, SymbolicLinksModesAndHardLinksStay) {
  fs::create_symlink("file", link);
  OutputFile("-o", link).close();
  EXPECT_FALSE(fs::exists(path));
  OutputFile("-o", link).write_document("created");
  EXPECT_EQ(read_file(path), "created");

  fs::permissions(path, fs::perms(0640));
  OutputFile("-o", link).write_document("replaced");
  EXPECT_EQ(read_file(path), "replaced");
  EXPECT_EQ(fs::status(path).permissions(), fs::perms(0640));

  fs::create_hard_link(path, folder / "hard");
  OutputFile rows("--json", link);
  rows.write("[1", "]");
  rows.write(",2", "]");
  EXPECT_EQ(read_file(folder / "hard"), "[1,2]");
  EXPECT_EQ(in_folder("ls -AF").out, "file\nhard\nlink@\n");
  EXPECT_FAILS(UsageError, OutputFile("-o", folder.path()), "Is a directory");
}

TEST_F(Outputs, ALaunchThatFailsLeavesTheRowsOfAnother) {
  {
    const CsvFile failing(path, true);
    CsvFile(path, true).write({.bytes = 8});
  }
  EXPECT_EQ(parse_csv(read_file(path)).size(), 1);
}

TEST_F(Outputs, LaunchesThatAppendAtOnceShareOneHeader) {
  std::vector<std::unique_ptr<CsvFile>> launches(8);
  for (auto& launch : launches) launch = std::make_unique<CsvFile>(path, true);
  std::vector<std::jthread> writers;
  writers.reserve(launches.size());
  for (const auto& launch : launches) {
    writers.emplace_back([&launch] {
      for (std::uint64_t i = 0; i < 50; ++i) launch->write({.bytes = i, .note = std::string(5000, 'x')});
    });
  }
  writers.clear();
  EXPECT_EQ(parse_csv(read_file(path)).size(), 400);
}

TEST_F(Outputs, AnAppendWaitsForTheLockAndThenLooksForTheHeader) {
  CsvFile csv(path, true);
  Descriptor other(open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
  struct flock whole_file {};
  whole_file.l_type = F_WRLCK;
  ASSERT_EQ(fcntl(other.get(), F_OFD_SETLK, &whole_file), 0);
  std::jthread writer([&] { csv.write({.bytes = 8}); });
  std::this_thread::sleep_for(std::chrono::milliseconds(50));
  EXPECT_EQ(read_file(path), "");
  write_file(path, csv_header());
  other = Descriptor();
  writer.join();
  EXPECT_EQ(parse_csv(read_file(path)).size(), 1);
}

TEST_F(Outputs, AppendingToSchemaOneKeepsEveryCell) {
  // Two files joined with `cat`, of which one has a cell of two lines.
  const std::string old = sample("pingpong-schema1.csv");
  const std::string two_lines = replaced(sample("schema1.csv"), {{"Example CPU", "\"a,\"\"\r\nb\""}});
  for (const bool in_place : {false, true}) {
    write_file(path, old + two_lines);
    fs::remove(link);
    in_place ? fs::create_hard_link(path, link) : fs::create_symlink("file", link);
    CsvFile csv(link, true);
    EXPECT_EQ(read_file(path), old + two_lines);
    csv.write({.domain = "eth0", .bytes = 8});
    const std::string rows = joined(rows_in(old + two_lines), "", csv_row);
    EXPECT_EQ(joined(rows_in(read_file(path)), "", csv_row).substr(0, rows.size()), rows);
    EXPECT_EQ(rows_in(read_file(path)).at(4).domain, "eth0");
    EXPECT_THAT(read_file(path), ::testing::StartsWith(csv_header()));
  }
}

TEST_F(Outputs, LaunchesThatAppendToSchemaOneAtOnceLoseNoRow) {
  write_file(path, sample("pingpong-schema1.csv"));
  std::vector<std::jthread> writers(8);
  for (auto& writer : writers)
    writer = std::jthread([this] { CsvFile(path, true).write({.domain = "eth0"}); });
  writers.clear();
  EXPECT_EQ(parse_csv(read_file(path)).size(), 10);
}

TEST_F(Outputs, AFileWithAnOpenQuoteGetsNoNewColumns) {
  const std::string text = sample("pingpong-schema1.csv") + "1,\"cut\n";
  write_file(path, text);
  EXPECT_FAILS(UsageError, CsvFile(path, true).write({}), "never closed");
  EXPECT_EQ(read_file(path), text);
}

TEST_F(Outputs, ARowThatDoesNotFitIsNotHalfAppended) {
  CsvFile(path, true).write({.bytes = 8});
  const std::string before = read_file(path);
  EXPECT_EQ(
      in_folder(
          fmt::format(
              "prlimit --fsize={} fabmark-pingpong --local -p tcp -S 8 -I 2 --csv file --append >/dev/null",
              before.size() + 20))
          .status,
      2);
  EXPECT_EQ(read_file(path), before);
}

TEST_F(Outputs, InheritedDescriptorsKeepWhatTheirFilesHold) {
  for (const char* output : {"/dev/stdout >>file", "/dev/fd/5 5>>file", "file >>file"}) {
    write_file(path, "earlier\n");
    ASSERT_EQ(in_folder(fmt::format("fabmark-pingpong --local -p tcp -S 8 -I 2 --csv {}", output)).status, 0);
    const std::string log = read_file(path);
    ASSERT_THAT(log, ::testing::StartsWith("earlier\n")) << output;
    EXPECT_EQ(parse_csv(without_prefix(log, "earlier\n")).size(), 1) << output;
  }
  EXPECT_THAT(in_folder("fabmark-pingpong --local --csv /dev/stdin <file").err,
              ::testing::HasSubstr("cannot write"));
}

TEST_F(Outputs, ANamedPipeGetsEverythingWhenItsReaderComes) {
  ASSERT_EQ(mkfifo(path.c_str(), 0600), 0);
  const std::string row(200'000, 'x');
  std::optional<OutputFile> pipe(std::in_place, "--json", path);
  pipe->write(row, "]");
  pipe->write(row, "]");
  Process reader(fmt::format("cat '{}'", path));
  pipe.reset();
  EXPECT_EQ(reader.wait().out, row + row + "]");
  EXPECT_TRUE(fs::is_fifo(path));
}

TEST_F(Outputs, WhatWaitsForAReaderIsBounded) {
  ASSERT_EQ(mkfifo(path.c_str(), 0600), 0);
  Descriptor reader(open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  OutputFile pipe("--csv", path);
  pipe.write(std::string(OutputFile::most_waiting_bytes, 'x'));
  EXPECT_FAILS(UsageError, pipe.write("x"), "its reader is more than 64 MiB behind");
  std::signal(SIGPIPE, SIG_IGN);
  reader = Descriptor();
}

TEST_F(Outputs, ASlowReaderDoesNotHoldUpTheMeasurement) {
  // The reader starts only when the last size is in the file. The rows before it are several times what a
  // pipe holds.
  const Outcome outcome =
      in_folder(fmt::format("set -o pipefail; fabmark-pingpong --local -p tcp -c yield -S 1:64K -I 2 --label "
                            "{} --json - --csv file | "
                            "(until grep -qs ,65536,, file; do sleep 0.05; done; cat)",
                            std::string(20'000, 'x')));
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_EQ(rows_in(outcome.out).size(), 17);
}

}  // namespace
}  // namespace fabmark::test
