#include "bench/launch/common_start.hpp"

#include <algorithm>
#include <array>

namespace fabmark::bench {
namespace {

constexpr int clock_probes = 5;

}  // namespace

void CommonStart::synchronise() {
  bootstrap::MpiBootstrap& bootstrap = context_.bootstrap();
  // The number of ranks that know rank 0's time doubles in each round.
  for (int known = 1; known < bootstrap.size(); known *= 2) {
    if (bootstrap.rank() < known && bootstrap.rank() + known < bootstrap.size())
      send_offset_to(bootstrap.rank() + known);
    if (bootstrap.rank() >= known && bootstrap.rank() < 2 * known)
      receive_offset_from(bootstrap.rank() - known);
  }
  uncertainty_ = Duration(bootstrap.reduce(uncertainty_.count(), MPI_MAX));
  if (context_.oversubscribed()) return;

  std::array<std::int64_t, 5> lags{};
  for (std::int64_t& lag : lags) {
    const std::int64_t last_arrival = bootstrap.reduce(common_time(Clock::now()), MPI_MAX);
    lag = common_time(Clock::now()) - last_arrival;
  }
  bootstrap.reduce(lags, MPI_MAX);
  std::sort(lags.begin(), lags.end());
  margin_ = Duration(2 * lags[lags.size() / 2]);
}

void CommonStart::send_offset_to(int rank) {
  bootstrap::MpiBootstrap& bootstrap = context_.bootstrap();
  if (bootstrap.rank() == 0) uncertainty_ = {};
  bootstrap.send_plain(rank, uncertainty_);
  if (context_.placement().on_this_machine[rank]) return bootstrap.send_plain(rank, offset_);
  for (int probe = 0; probe < clock_probes; ++probe) {
    bootstrap.receive(rank);
    bootstrap.send_plain(rank, common_time(Clock::now()));
  }
}

/// The other rank read its clock somewhere within a round trip, so the shortest one says the most.
void CommonStart::receive_offset_from(int rank) {
  bootstrap::MpiBootstrap& bootstrap = context_.bootstrap();
  uncertainty_ = bootstrap.receive_plain<Duration>(rank);
  if (context_.placement().on_this_machine[rank]) {
    offset_ = bootstrap.receive_plain<Duration>(rank);
    return;
  }
  Duration shortest = Duration::max();
  for (int probe = 0; probe < clock_probes; ++probe) {
    const Clock::time_point asked = Clock::now();
    bootstrap.send(rank, "");
    const Duration theirs(bootstrap.receive_plain<std::int64_t>(rank));
    const Duration round_trip = Clock::now() - asked;
    if (round_trip < shortest) offset_ = theirs - (asked + round_trip / 2).time_since_epoch();
    shortest = std::min(shortest, round_trip);
  }
  uncertainty_ += shortest / 2;
}

Clock::time_point CommonStart::wait() {
  const std::int64_t last_arrival = context_.bootstrap().reduce(common_time(Clock::now()), MPI_MAX);
  Clock::time_point now = Clock::now();
  agreed_start_ = now + std::min(Duration(last_arrival - common_time(now)), Duration{}) + margin_;
  while (now < agreed_start_) now = Clock::now();
  return now;
}

void CommonStart::pool(const Histogram& own, Histogram& pooled) {
  bootstrap::MpiBootstrap& bootstrap = context_.bootstrap();
  Histogram all = Histogram::from_bytes(own.to_bytes(offset_));
  for (int distance = 1; distance < bootstrap.size(); distance *= 2) {
    if (bootstrap.rank() % (2 * distance) != 0)
      return bootstrap.send(bootstrap.rank() - distance, all.to_bytes());
    if (bootstrap.rank() + distance < bootstrap.size())
      all.merge(Histogram::from_bytes(bootstrap.receive(bootstrap.rank() + distance)));
  }
  pooled.merge(all);
}

}  // namespace fabmark::bench
