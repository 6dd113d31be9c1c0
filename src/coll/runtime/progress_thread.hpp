#pragma once

#include <atomic>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <optional>
#include <thread>

#include "coll/runtime/engine.hpp"
#include "coll/runtime/spsc_queue.hpp"

namespace fabmark::coll {

/// A thread that drives one engine at a time for the caller. From begin() until status() reports the
/// last tile, the engine and its endpoint belong to that thread.
class ProgressThread {
 public:
  explicit ProgressThread(std::optional<int> spare_core);
  ProgressThread(const ProgressThread&) = delete;
  ProgressThread& operator=(const ProgressThread&) = delete;

  /// Drops a run that is under way.
  ~ProgressThread();

  void begin(Engine& engine);
  void commit(std::size_t tiles);

  /// Once pause() has returned, the thread stays out of its engine and endpoint until resume().
  void pause();
  void resume();

  /// Throws any error that the thread has met. `advances_seen` is the caller's memory of its last look.
  RunStatus status(std::uint32_t& advances_seen) const;
  int awaited() const { return awaited_.load(std::memory_order_relaxed); }

 private:
  struct Command {
    enum class Kind { begin, commit, pause, stop } kind;
    Engine* engine;
    std::size_t tiles;
  };

  void submit(const Command& command);
  void run();
  bool drive();
  void rest(Duration idle);

  SpscQueue<Command, 64> commands_;
  Engine* engine_ = nullptr;  // used only by the thread
  bool has_own_core_;

  // The thread releases `finished_` after the tiles' output, and `failed_` after `error_`. The other two are
  // relaxed: they feed only the timeout and its message, and no data depends on them.
  alignas(cache_line) std::atomic<std::size_t> finished_ = 0;
  std::atomic<std::uint32_t> advances_ = 0;  // counts the polls in which the engine moved
  std::atomic<int> awaited_ = nobody;
  std::atomic<bool> failed_ = false;
  std::exception_ptr error_;

  std::atomic<bool> paused_ = false;  // set by the thread, and cleared by the caller

  // The thread sets this and then reads the queue, while the caller pushes and then reads this. Only
  // sequential consistency makes one of them see the other's store; with less, a wake-up could be lost.
  std::atomic<bool> sleeping_ = false;
  std::mutex sleep_mutex_;
  std::condition_variable wake_;
  std::thread thread_;
};

}  // namespace fabmark::coll
