#pragma once

#include <sys/types.h>

#include <filesystem>
#include <mutex>
#include <optional>
#include <string>

#include "util/clock.hpp"
#include "util/watchdog.hpp"

namespace fabmark::results {

/// Runs shell commands one at a time, each in a process group of its own, and leaves nothing of them running:
/// not after they end, not after a timeout, and not after Ctrl-C.
class CommandRunner {
 public:
  CommandRunner(Watchdog& watchdog, Duration limit);

  /// Creates the files `out` and `err`, which must not exist. Returns the exit status as a shell gives it, or
  /// nothing after a timeout.
  std::optional<int> run(const std::string& command, const std::filesystem::path& out,
                         const std::filesystem::path& err);

  Duration limit() const { return limit_; }

 private:
  void end_group();

  Duration limit_;
  std::mutex mutex_;
  pid_t leader_ = 0;
  Watchdog::Hook on_end_;
};

/// The end of a file, for a message: up to ten lines, each indented and after a line break.
std::string last_lines_of(const std::filesystem::path& path);

}  // namespace fabmark::results
