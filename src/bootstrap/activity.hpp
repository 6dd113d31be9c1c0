#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <string>
#include <vector>

#include "util/memory.hpp"

namespace fabmark::bootstrap {

/// What a wait is for. A part that is not known, or does not apply, is -1.
struct alignas(8) Awaited {
  int rank = -1;
  int rail = -1;

  bool operator==(const Awaited&) const = default;
};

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
      activity_.set_awaited({});
      activity_.note_progress();
    }

   private:
    Activity& activity_;
  };

  void note_progress() { progress_.store(progress_.load(relaxed) + 1, relaxed); }
  void set_awaited(Awaited awaited) { awaited_.store(awaited, relaxed); }

  bool waiting() const { return waiting_.load(relaxed); }
  std::uint64_t progress() const { return progress_.load(relaxed); }
  Awaited awaited() const { return awaited_.load(relaxed); }

  /// This rank's card on each rail.
  void name_rails(std::vector<std::string> cards) {
    const std::scoped_lock lock(cards_mutex_);
    cards_ = std::move(cards);
  }

  /// For a message: " over mlx5_1", or nothing unless there are several rails.
  std::string over(int rail) const {
    const std::scoped_lock lock(cards_mutex_);
    return cards_.size() > 1 && rail >= 0 && rail < std::ssize(cards_) ? " over " + cards_[rail] : "";
  }

  /// Set from the watchdog's thread, to end the main thread's waits early.
  std::atomic<bool> peer_gone = false;

 private:
  /// No other data is read on the strength of these, and a stale value is put right at the next tick.
  static constexpr auto relaxed = std::memory_order_relaxed;

  std::atomic<std::uint64_t> progress_ = 0;
  std::atomic<Awaited> awaited_;
  std::atomic<bool> waiting_ = false;
  mutable std::mutex cards_mutex_;
  std::vector<std::string> cards_;
};

}  // namespace fabmark::bootstrap
