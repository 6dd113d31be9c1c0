#pragma once

#include <atomic>
#include <cstdint>

#include "util/memory.hpp"

namespace fabmark::bootstrap {

/// What a rank's main thread tells the heartbeat, which runs on the watchdog's thread.
class alignas(cache_line) Activity {
 public:
  /// Marks a call that depends on other ranks. Long work of the rank's own is no stall, so only these calls
  /// are watched.
  class Waiting {
   public:
    explicit Waiting(Activity& activity) : activity_(activity) { activity_.waiting_.store(true, relaxed); }
    Waiting(const Waiting&) = delete;
    Waiting& operator=(const Waiting&) = delete;
    ~Waiting() {
      activity_.waiting_.store(false, relaxed);
      activity_.set_awaited(-1);
      activity_.note_progress();
    }

   private:
    Activity& activity_;
  };

  void note_progress() { progress_.store(progress_.load(relaxed) + 1, relaxed); }
  void set_awaited(int rank) { awaited_.store(rank, relaxed); }

  bool waiting() const { return waiting_.load(relaxed); }
  std::uint64_t progress() const { return progress_.load(relaxed); }

  /// The rank that is waited for, or -1 if that is not known.
  int awaited() const { return awaited_.load(relaxed); }

  /// Set from the watchdog's thread, to end the main thread's waits early.
  std::atomic<bool> peer_gone = false;

 private:
  /// No other data is read on the strength of these, and a stale value is put right at the next tick.
  static constexpr auto relaxed = std::memory_order_relaxed;

  std::atomic<std::uint64_t> progress_ = 0;
  std::atomic<int> awaited_ = -1;
  std::atomic<bool> waiting_ = false;
};

}  // namespace fabmark::bootstrap
