#pragma once

#include <mpi.h>

#include <array>
#include <atomic>
#include <mutex>
#include <span>

#include "bench/profile/recorder/arguments.hpp"
#include "util/clock.hpp"

namespace fabmark::bench {

/// What one rank records from MPI_Init to MPI_Finalize. It sends nothing in between.
class Recorder {
 public:
  /// Communicators with the same ranks share one.
  struct Ranks {
    /// Calls of one form whose sizes have the same power of two.
    struct Bin {
      using Variant =
          std::tuple<std::uint64_t, std::uint64_t, int>;  // the size, the counts' hash and the root
      std::vector<std::pair<Variant, Tally>> tallies;
    };

    std::uint64_t hash = 0;
    int rank = 0;
    int size = 0;
    std::array<std::uint64_t, CallForm::functions> calls{};
    std::map<std::uint64_t, Bin> bins;
  };

  /// All ranks together, just after MPI has started.
  Recorder();

  /// Held while anything is recorded, if threads may call MPI at once.
  std::unique_lock<std::mutex> lock() {
    return is_threaded_ ? std::unique_lock(mutex_) : std::unique_lock<std::mutex>();
  }

  /// Null for an intercommunicator, or one that cannot be recorded.
  Ranks* ranks_of(MPI_Comm comm) { return comm == MPI_COMM_WORLD ? world_ : look_up(comm); }

  /// A call that has a `request` is counted once that has completed.
  void add_collective(Ranks& ranks, const CallArguments& arguments, Clock::time_point start, Duration time,
                      const MPI_Request* request);

  void add(Recording::Activity Recording::*activity, Duration time, std::uint32_t calls = 1) {
    (recording_.*activity).calls += calls;
    (recording_.*activity).time += static_cast<double>(time.count() * calls);
  }

  bool has_pending_collectives() const { return pending_count_.load(std::memory_order_relaxed) > 0; }

  /// Shares the time of a wait or a test out among its requests, as they were `before` and `after` it.
  void add_completion(std::span<const MPI_Request> before, std::span<const MPI_Request> after, Duration time);

  /// What reading the clock adds to a time.
  Duration clock_cost() const { return clock_cost_; }

  /// All ranks together, just before MPI ends. Rank 0 gets the sum of all recordings, and the ranks' hosts.
  std::optional<std::pair<Recording, std::vector<std::string>>> finish();

 private:
  struct Call {
    Ranks* ranks;
    std::uint64_t hash;
    double start;
    double time_before;
    double time;
  };

  struct PendingCall : Call {
    CallArguments arguments;
  };

  Ranks* look_up(MPI_Comm comm);
  Ranks* find_or_make(MPI_Comm comm);
  Tally& tally_for(const Call& call, const CallArguments& arguments) const;
  void count(const Call& call, const CallArguments& arguments) const;
  double align_clocks();
  void add_up_in_rank_0(double uncertainty);

  MPI_Comm comm_;
  int rank_ = 0;
  int size_ = 0;
  bool is_threaded_ = false;
  std::mutex mutex_;
  int key_ = MPI_KEYVAL_INVALID;  // a communicator's Ranks are its attribute
  std::map<std::vector<int>, Ranks> all_ranks_;
  Ranks* world_ = nullptr;
  std::multimap<MPI_Request, PendingCall> pending_;
  std::atomic<std::size_t> pending_count_ = 0;
  Duration clock_cost_ = Duration::max();
  Clock::time_point began_;
  double time_in_collectives_ = 0;
  double time_outside_at_last_call_ = 0;
  Recording recording_;
};

}  // namespace fabmark::bench
