#pragma once

#include <sys/types.h>

#include <atomic>
#include <functional>

#include "util/error.hpp"

namespace fabmark::bench {

/// A forked process that runs one function. Neither it nor a shared-memory file of its own outlives this
/// object. Make it while no other thread runs, not even a watchdog: a lock that one holds would stay held in
/// the copy for ever.
class ChildProcess {
 public:
  explicit ChildProcess(const std::function<ExitStatus()>& body);
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;
  ~ChildProcess() { stop(); }

  /// Its exit status, as a shell gives it.
  int wait() const;

  /// Kills it unless it has ended. For any thread.
  void stop();

 private:
  std::atomic<pid_t> pid_;
};

}  // namespace fabmark::bench
