#pragma once

#include <atomic>
#include <filesystem>
#include <mutex>
#include <optional>
#include <string>

#include "util/clock.hpp"
#include "util/watchdog.hpp"

namespace fabmark::results {

struct CommandEnd {
  std::optional<int> status;  ///< as a shell gives it; nothing if the command had to be ended
  bool timed_out = false;
  std::string text;  ///< what the command did: "exited with status 3", "timed out after 60 s"
  Duration time{};   ///< from its start to its exit, if it has a status
};

/// Runs shell commands one at a time, and leaves nothing of them running: not after they end, not after a
/// timeout, and not when this process is interrupted or killed.
class CommandRunner {
 public:
  CommandRunner(Watchdog& watchdog, Duration limit);

  /// Creates the files `out` and `err`, which must not exist. A command that prints more than the limits of
  /// docs/accept.md is ended, and only the start of the flood is kept.
  CommandEnd run(const std::string& command, const std::filesystem::path& out,
                 const std::filesystem::path& err);

  Duration limit() const { return limit_; }

 private:
  Duration limit_;
  std::mutex running_;
  std::atomic<bool> interrupted_ = false;
  Watchdog::Hook on_end_;
};

/// A line that a command printed, made safe for a terminal and short enough to quote.
std::string quoted_line(std::string_view line);

/// The end of a file, for a message: up to ten quoted lines, each indented and after a line break.
std::string last_lines_of(const std::filesystem::path& path);

}  // namespace fabmark::results
