#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <mutex>
#include <string>
#include <string_view>
#include <thread>

#include "util/descriptor.hpp"
#include "util/hooks.hpp"
#include "util/tcp.hpp"

namespace fabmark {
inline namespace util {

/// A thread that can clean up and end the process wherever the main thread is.
///
/// A deadline in a polling loop is not enough: a blocking MPI call has none, and the shm provider spins for
/// ever on a lock that a dead peer holds. The watchdog also takes SIGINT, SIGTERM and SIGHUP, by blocking
/// them in the thread that makes it, so make it before any other thread starts. It does not survive a fork.
class Watchdog {
 public:
  using Hook = util::Hook;

  static constexpr std::chrono::milliseconds tick{100};

  explicit Watchdog(std::string phase = "set-up");
  ~Watchdog();

  /// Runs `check` on the watchdog's thread at every tick. What it throws ends the process.
  [[nodiscard]] Hook on_tick(std::function<void()> check);

  /// Runs `cleanup`, latest first, if the watchdog ends the process, in which case no destructor runs.
  [[nodiscard]] Hook on_end(std::function<void()> cleanup);

  /// What the program is doing, for messages: "set-up", "timing 4k".
  void set_phase(std::string phase);
  std::string phase() const;

  /// For a program that has reported its failure, and only has to shut down. A launcher sends SIGTERM to all
  /// ranks when the first exits with a failure; from now on that ends the process quietly, with `status`.
  void expect_sigterm(int status) { status_after_sigterm_ = status; }

  /// How often the process has been continued after a stop, such as Ctrl-Z and `fg`.
  int resumptions() const { return resumptions_; }

  /// The descriptors that were open when the watchdog was made, which is the first thing a program does.
  const std::vector<int>& inherited_descriptors() const { return inherited_; }

  /// Prints the message unless it is empty, runs the `on_end` functions and exits. For any thread.
  [[noreturn]] void end(int status, std::string_view message);

 private:
  Hook add(Hooks<>& hooks, std::function<void()> function);
  void watch();

  std::vector<int> inherited_ = open_descriptors();
  Descriptor signals_;
  Descriptor stop_;
  std::recursive_mutex hooks_mutex_;
  Hooks<> checks_;
  Hooks<> cleanups_;
  mutable std::mutex phase_mutex_;
  std::string phase_;
  std::atomic<int> resumptions_ = 0;
  std::atomic<int> status_after_sigterm_ = 0;
  std::thread thread_;
};

}  // namespace util
}  // namespace fabmark
