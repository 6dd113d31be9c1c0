#include "results/gate/command_runner.hpp"

#include <fcntl.h>
#include <poll.h>

#include <algorithm>
#include <array>
#include <deque>
#include <fstream>
#include <system_error>

#include "results/document/escape.hpp"
#include "results/gate/supervisor.hpp"
#include "results/import/read_results.hpp"
#include "results/schema/file_io.hpp"
#include "util/error.hpp"

namespace fabmark::results {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t max_error_bytes = 16 * MiB;

/// Copies one output of a command from a pipe into a new file, up to a limit.
class Capture {
 public:
  Capture(std::string_view stream, const fs::path& path, std::uint64_t max_bytes)
      : stream_(stream), max_bytes_(max_bytes), file_(open_file(path, O_WRONLY | O_CREAT | O_EXCL)) {
    std::array<int, 2> ends{};
    checked(pipe2(ends.data(), O_CLOEXEC));
    read_end_ = Descriptor(ends[0]);
    write_end_ = Descriptor(ends[1]);
    checked(fcntl(read_end_.get(), F_SETFL, O_NONBLOCK));
  }

  const Descriptor& write_end() const { return write_end_; }
  pollfd readable() const { return {read_end_.get(), POLLIN, 0}; }

  /// The limit that was passed, in words, or empty.
  const std::string& flood() const { return flood_; }

  /// Takes one block from the pipe. False if the pipe is empty, or after a flood.
  bool copy_block() {
    std::array<char, 64 * KiB> block;
    const ssize_t count = read(read_end_.get(), block.data(), block.size());
    if (count <= 0 || !flood_.empty()) return false;
    const std::string_view text(block.data(), static_cast<std::size_t>(count));
    bytes_ += text.size();
    lines_ += static_cast<std::uint64_t>(std::ranges::count(text, '\n'));
    if (bytes_ > max_bytes_) flood_ = fmt::format("{} MiB to {}", max_bytes_ / MiB, stream_);
    if (lines_ > max_result_rows) flood_ = fmt::format("{} lines to {}", max_result_rows, stream_);
    if (flood_.empty()) {
      write_all(file_, text);
    } else {
      checked(ftruncate(file_.get(), MiB));
    }
    return flood_.empty();
  }

 private:
  std::string_view stream_;
  std::uint64_t max_bytes_;
  Descriptor file_;
  Descriptor read_end_;
  Descriptor write_end_;
  std::uint64_t bytes_ = 0;
  std::uint64_t lines_ = 0;
  std::string flood_;
};

CommandEnd run_captured(const std::string& command, Capture out, Capture err, Duration limit,
                        const std::atomic<bool>& interrupted) {
  Supervisor supervisor(command, out.write_end(), err.write_end());
  const auto deadline = Clock::now() + limit;
  const auto flood = [&] { return out.flood().empty() ? err.flood() : out.flood(); };
  // The pipes are read while the command is being ended too, since a benchmark then writes its last rows.
  while (!supervisor.has_ended()) {
    if (interrupted || Clock::now() > deadline || !flood().empty()) supervisor.stop();
    std::array pipes{out.readable(), err.readable()};
    poll(pipes.data(), pipes.size(), 10);
    out.copy_block();
    err.copy_block();
  }
  while (out.copy_block() || err.copy_block()) {
  }
  if (!flood().empty()) return {.text = "was ended for printing more than " + flood()};
  if (const std::optional<int> status = supervisor.status())
    return {.status = status,
            .text = fmt::format("exited with status {}", *status),
            .time = supervisor.run_time()};
  if (Clock::now() < deadline) return {.text = "was ended by a signal"};
  return {.timed_out = true, .text = fmt::format("timed out after {} s", in_seconds(limit))};
}

}  // namespace

CommandRunner::CommandRunner(Watchdog& watchdog, Duration limit)
    : limit_(limit), on_end_(watchdog.on_end([this] {
        interrupted_ = true;
        running_.lock();  // never released: the process is ending, and must start nothing more
      })) {}

CommandEnd CommandRunner::run(const std::string& command, const fs::path& out, const fs::path& err) try {
  std::unique_lock lock(running_);
  CommandEnd end = run_captured(command, Capture("standard output", out, max_result_bytes),
                                Capture("standard error", err, max_error_bytes), limit_, interrupted_);
  lock.unlock();
  while (interrupted_) pause();  // until the watchdog has ended the process
  return end;
} catch (const std::system_error& error) {
  fail<UsageError>("cannot keep a command's output in '{}': {}", out.parent_path().string(),
                   error.code().message());
}

std::string quoted_line(std::string_view line) {
  constexpr std::size_t longest = 300;
  return printable(line.substr(0, longest)) + (line.size() > longest ? "..." : "");
}

std::string last_lines_of(const fs::path& path) {
  std::ifstream file(path);
  std::deque<std::string> lines;
  for (std::string line; std::getline(file, line);) {
    lines.push_back(std::move(line));
    if (lines.size() > 10) lines.pop_front();
  }
  return joined(lines, "", [](const std::string& line) { return "\n  " + quoted_line(line); });
}

}  // namespace fabmark::results
