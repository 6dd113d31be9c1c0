#include "bench/launch/common_start.hpp"

#include <algorithm>
#include <array>

namespace fabmark {
namespace {

constexpr int clock_probes = 5;

}  // namespace

void StartLine::synchronise() {
  Team& team = context_.team();
  // The number of ranks that know rank 0's time doubles in each round.
  for (int known = 1; known < team.size(); known *= 2) {
    if (team.rank() < known && team.rank() + known < team.size()) teach_offset_to(team.rank() + known);
    if (team.rank() >= known && team.rank() < 2 * known) learn_offset_from(team.rank() - known);
  }
  uncertainty_ = Duration(team.reduce(uncertainty_.count(), MPI_MAX));
  if (context_.oversubscribed()) return;

  std::array<std::int64_t, 5> lags{};
  for (std::int64_t& lag : lags) {
    const std::int64_t last_arrival = team.reduce(common_time(Clock::now()), MPI_MAX);
    lag = common_time(Clock::now()) - last_arrival;
  }
  team.reduce(lags, MPI_MAX);
  std::sort(lags.begin(), lags.end());
  margin_ = Duration(2 * lags[lags.size() / 2]);
}

void StartLine::teach_offset_to(int rank) {
  Team& team = context_.team();
  if (team.rank() == 0) uncertainty_ = {};
  team.send(uncertainty_.count(), rank);
  if (context_.placement().on_this_machine[rank]) return team.send(offset_.count(), rank);
  for (int probe = 0; probe < clock_probes; ++probe) {
    team.receive(rank);
    team.send(common_time(Clock::now()), rank);
  }
}

/// The teacher read its clock somewhere within a round trip, so the shortest one says the most.
void StartLine::learn_offset_from(int rank) {
  Team& team = context_.team();
  uncertainty_ = Duration(team.receive(rank));
  if (context_.placement().on_this_machine[rank]) {
    offset_ = Duration(team.receive(rank));
    return;
  }
  Duration shortest = Duration::max();
  for (int probe = 0; probe < clock_probes; ++probe) {
    const Clock::time_point asked = Clock::now();
    team.send(0, rank);
    const Duration theirs(team.receive(rank));
    const Duration round_trip = Clock::now() - asked;
    if (round_trip < shortest) offset_ = theirs - (asked + round_trip / 2).time_since_epoch();
    shortest = std::min(shortest, round_trip);
  }
  uncertainty_ += shortest / 2;
}

Clock::time_point StartLine::wait() {
  const std::int64_t last_arrival = context_.team().reduce(common_time(Clock::now()), MPI_MAX);
  Clock::time_point now = Clock::now();
  const Clock::time_point start =
      now + std::min(Duration(last_arrival - common_time(now)), Duration{}) + margin_;
  while (now < start) now = Clock::now();
  return now;
}

}  // namespace fabmark
