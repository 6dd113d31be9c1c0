#pragma once

#include <algorithm>
#include <array>
#include <optional>

#include "bootstrap/mpi_bootstrap.hpp"
#include "pmpi/limits.hpp"
#include "pmpi/reason.hpp"

namespace fabmark::pmpi {

/// Learns from the program's own calls of one signature whether the library runs them faster than MPI.
///
/// A round times eight calls on MPI. If the program has spent long enough in such calls, the next nine go to
/// the library, and the first of them only warms up. The winner has all calls until the next round, which
/// comes when there have been four times as many. All ranks see the same counts and times, and so decide
/// alike.
class Trial {
 public:
  Trial() = default;
  explicit Trial(std::uint64_t first_round) : round_(first_round) {}

  /// Why call number `call`, counted from 0, goes to MPI, or Reason::none.
  Reason reason_for(std::uint64_t call) const {
    if (!times(call)) return verdict_;
    if (call >= round_ + turn) return Reason::none;
    return verdict_ == Reason::none ? Reason::mpi_is_faster : verdict_;
  }

  bool times(std::uint64_t call) const { return call >= round_; }

  /// All ranks together, after each call that is timed. `least_spent` is the time that repays a plan.
  void record(std::uint64_t call, Duration time, Duration least_spent, bootstrap::MpiBootstrap& bootstrap) {
    times_[(call - round_) % turn] = time.count();
    if (call + 1 == round_ + turn) {
      of_mpi_ = median(bootstrap);
      if (of_mpi_ * call < least_spent) round_ *= 4;
    } else if (call == round_ + 2 * turn) {
      verdict_ = median(bootstrap) * (100 + least_gain_percent) < of_mpi_ * 100 ? Reason::none
                                                                                : Reason::mpi_is_faster;
      round_ *= 4;
    }
  }

 private:
  static constexpr std::size_t turn = 8;

  /// Of the mean over the ranks: a program loses the time of all, even where some leave a collective early.
  Duration median(bootstrap::MpiBootstrap& bootstrap) {
    bootstrap.reduce(times_, MPI_SUM);
    std::ranges::sort(times_);
    return Duration(times_[turn / 2] / bootstrap.size());
  }

  std::uint64_t round_ = 0;  // the call with which the next round starts, or this one has
  Reason verdict_ = Reason::too_rare;
  Duration of_mpi_{};
  std::array<std::int64_t, turn> times_{};
};

}  // namespace fabmark::pmpi
