#pragma once

#include <sys/types.h>

#include <memory>
#include <optional>
#include <string>

#include "util/clock.hpp"
#include "util/descriptor.hpp"

namespace fabmark::results {

/// A child process that runs one shell command, and then ends every process that the command has left.
///
/// It is a subreaper, so Linux hands it each orphan of the command, whatever its process group or session.
/// This process cannot play that part: it may have children that are not the command's, such as the tee of
/// `> >(tee log)`, and it may be killed.
class Supervisor {
 public:
  /// The command reads /dev/null and writes to `out` and `err`. SIGTERM must be blocked, as by a Watchdog.
  Supervisor(const std::string& command, const Descriptor& out, const Descriptor& err);
  Supervisor(const Supervisor&) = delete;
  Supervisor& operator=(const Supervisor&) = delete;
  ~Supervisor();

  /// Has the command ended early, and returns at once.
  void stop() const;

  /// True once nothing of the command is left.
  bool has_ended();

  /// After has_ended(): the command's exit status as a shell gives it, or nothing if it was ended early.
  std::optional<int> status() const;

  /// If it has a status.
  Duration run_time() const { return *run_time_; }

 private:
  std::shared_ptr<Duration> run_time_;  // in memory that the child shares
  pid_t pid_;
  std::optional<int> wait_status_;
};

}  // namespace fabmark::results
