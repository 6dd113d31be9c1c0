#pragma once

#include <algorithm>
#include <array>
#include <span>

#include "bootstrap/mpi_bootstrap.hpp"
#include "pmpi/limits.hpp"

namespace fabmark::pmpi {

/// Who runs a call, and how the library stores what a neighbour will load. Streaming stores win between cores
/// that share no cache. The library's two ways give the same bits.
enum class Way { mpi, streamed, cached };

/// Learns from the program's own calls of one signature which way is the fastest.
///
/// In a round, each way has a turn of four timed calls. The winner has all calls until the next round.
/// All ranks see the same counts and times, and so decide alike.
class Trial {
 public:
  /// The first of `ways` has the calls before the first round.
  Trial(std::initializer_list<Way> ways, std::uint64_t first_round)
      : count_(ways.size()), round_(ways.size() > 1 ? first_round : UINT64_MAX), winner_(*ways.begin()) {
    std::ranges::copy(ways, ways_.begin());
  }

  /// Calls are counted from 0.
  bool times(std::uint64_t call) const { return call >= round_; }
  Way way_for(std::uint64_t call) const { return times(call) ? ways_[(call - round_) / turn] : winner_; }
  bool has_compared() const { return has_compared_; }

  /// All ranks together, after each call that is timed. A round ends after MPI's turn, unless the program
  /// has spent `least_spent` in such calls.
  void record(std::uint64_t call, Duration time, Duration least_spent, bootstrap::MpiBootstrap& bootstrap) {
    const std::uint64_t place = call - round_;
    times_[place % turn] = time.count();
    if ((place + 1) % turn != 0) return;
    const Way way = way_for(call);
    const Duration typical = median(bootstrap) * (way == Way::mpi ? 100 - least_gain_percent : 100) / 100;
    if (way == Way::mpi && typical * call < least_spent) return void(round_ *= 4);
    if (place < turn || typical < fastest_) winner_ = way, fastest_ = typical;
    if (way == ways_[count_ - 1])
      round_ += std::min(15 * round_, most_calls_between_trials), has_compared_ = true;
  }

 private:
  static constexpr std::size_t turn = 4;

  /// Of the mean over the ranks: a program loses the time of all, even where some leave a collective early.
  Duration median(bootstrap::MpiBootstrap& bootstrap) {
    bootstrap.reduce(times_, MPI_SUM);
    std::ranges::sort(times_);
    return Duration(times_[turn / 2] / bootstrap.size());
  }

  std::array<Way, 3> ways_{};
  std::size_t count_;
  std::uint64_t round_;  // the call with which the next round starts, or this one has
  Way winner_;
  bool has_compared_ = false;
  Duration fastest_{};
  std::array<std::int64_t, turn> times_{};
};

}  // namespace fabmark::pmpi
