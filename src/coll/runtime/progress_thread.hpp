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

/// A thread that drives engines for the caller, one after another in the order of their begin(). From then
/// until status() reports the last tile, an engine and its endpoint belong to that thread.
class ProgressThread {
 public:
  /// One engine's place in the thread's queue.
  struct Run {
    alignas(cache_line) std::atomic<std::size_t> finished = 0;  ///< released after the tiles' output
    Engine* engine = nullptr;
    Run* next = nullptr;
  };

  /// Keeps a thread, if there is one, out of its engines and their endpoint for as long as it lives.
  class Pause {
   public:
    explicit Pause(ProgressThread* thread);
    Pause(const Pause&) = delete;
    Pause& operator=(const Pause&) = delete;
    ~Pause();

   private:
    ProgressThread* paused_ = nullptr;
  };

  explicit ProgressThread(std::optional<int> spare_core);
  ProgressThread(const ProgressThread&) = delete;
  ProgressThread& operator=(const ProgressThread&) = delete;

  /// Drops the runs that are under way.
  ~ProgressThread();

  void begin(Run& run);
  void commit(Run& run, std::size_t tiles);

  /// Throws any error that the thread has met. `advances_seen` is the caller's memory of its last look.
  RunStatus status(const Run& run, std::uint32_t& advances_seen) const;
  bootstrap::Awaited awaited() const { return awaited_.load(std::memory_order_relaxed); }

 private:
  struct Command {
    enum class Kind { begin, commit, pause, stop } kind;
    Run* run;
    std::size_t tiles;
  };

  void submit(const Command& command);
  void serve();
  void enqueue(Run& run);
  bool drive();
  void rest(Duration idle);

  SpscQueue<Command, 64> commands_;
  Run* oldest_ = nullptr;  // these two are used only by the thread
  Run* newest_ = nullptr;
  bool has_own_core_;

  // The thread releases `unfinished_` after its last use of an engine, and `failed_` after `error_`. The
  // other two are relaxed: they feed only the timeout and its message, and no data depends on them.
  alignas(cache_line) std::atomic<std::size_t> unfinished_ = 0;  // runs
  std::atomic<std::uint32_t> advances_ = 0;                      // counts the polls in which an engine moved
  std::atomic<bootstrap::Awaited> awaited_;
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
