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

/// A thread that drives one engine at a time for the caller. From begin() until finished() has reached the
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

  /// Tiles complete so far. Throws what the thread has met.
  std::size_t finished() const;

  /// Changes whenever the engine moves.
  std::uint32_t motion() const { return motion_.load(std::memory_order_relaxed); }
  int awaited() const { return awaited_.load(std::memory_order_relaxed); }

  bool has_own_core() const { return has_own_core_; }

 private:
  struct Command {
    enum class Kind { begin, commit, stop } kind;
    Engine* engine;
    std::size_t tiles;
  };

  void submit(const Command& command);
  void serve();
  bool drive();
  void rest(Duration idle);

  Ring<Command, 64> commands_;
  Engine* engine_ = nullptr;  // the thread's own
  bool has_own_core_;

  alignas(cache_line) std::atomic<std::size_t> finished_ = 0;
  std::atomic<std::uint32_t> motion_ = 0;
  std::atomic<int> awaited_ = -1;
  std::atomic<bool> failed_ = false;
  std::exception_ptr error_;

  std::atomic<bool> sleeping_ = false;
  std::mutex sleep_mutex_;
  std::condition_variable wake_;
  std::thread thread_;
};

}  // namespace fabmark::coll
