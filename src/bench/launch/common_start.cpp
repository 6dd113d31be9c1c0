#include "bench/launch/common_start.hpp"

#include <algorithm>
#include <array>
#include <thread>
#include <utility>

namespace fabmark::bench {
namespace {

constexpr std::size_t clock_probes = 5;

Duration median_of(std::span<std::int64_t> nanoseconds) {
  std::ranges::sort(nanoseconds);
  return Duration(nanoseconds[nanoseconds.size() / 2]);
}

}  // namespace

void CommonStart::synchronise() {
  bootstrap::MpiBootstrap& bootstrap = context_.bootstrap();
  clock_ = {clock_.id};
  // The number of ranks that know rank 0's time doubles in each round.
  for (int known = 1; known < bootstrap.size(); known *= 2) {
    if (bootstrap.rank() < known && bootstrap.rank() + known < bootstrap.size())
      tell_time_to(bootstrap.rank() + known);
    if (bootstrap.rank() >= known && bootstrap.rank() < 2 * known) learn_time_from(bootstrap.rank() - known);
  }
  std::array worst{clock_.uncertainty.count(), clock_.jitter.count()};
  bootstrap.reduce(worst, MPI_MAX);
  clock_.uncertainty = Duration(worst[0]);
  clock_.jitter = Duration(worst[1]);

  std::array<std::int64_t, 5> lags{};
  for (std::int64_t& lag : lags) {
    const std::int64_t last_arrival = bootstrap.reduce(common_time(Clock::now()), MPI_MAX);
    lag = common_time(Clock::now()) - last_arrival;
  }
  bootstrap.reduce(lags, MPI_MAX);
  margin_ = 2 * median_of(lags);
}

void CommonStart::tell_time_to(int rank) {
  bootstrap::MpiBootstrap& bootstrap = context_.bootstrap();
  bootstrap.send_plain(rank, clock_);
  while (bootstrap.receive_plain<bool>(rank)) bootstrap.send_plain(rank, common_time(Clock::now()));
}

/// The other rank reads its clock between each question and its answer, which bounds the offset from both
/// sides. The middle of the tightest bounds is right if the quickest message took equally long each way.
void CommonStart::learn_time_from(int rank) {
  bootstrap::MpiBootstrap& bootstrap = context_.bootstrap();
  const std::uint64_t own_id = std::exchange(clock_, bootstrap.receive_plain<ClockEstimate>(rank)).id;
  if (std::exchange(clock_.id, own_id) != own_id) {
    Duration lowest = Duration::min();
    Duration highest = Duration::max();
    std::array<std::int64_t, clock_probes> round_trips{};
    for (std::int64_t& round_trip : round_trips) {
      const Clock::time_point asked = Clock::now();
      bootstrap.send_plain(rank, true);
      const Clock::time_point theirs(Duration(bootstrap.receive_plain<std::int64_t>(rank)));
      const Clock::time_point answered = Clock::now();
      lowest = std::max<Duration>(lowest, theirs - answered);
      highest = std::min<Duration>(highest, theirs - asked);
      round_trip = Duration(answered - asked).count();
    }
    clock_.offset = lowest + (highest - lowest) / 2;
    clock_.uncertainty += (highest - lowest) / 2;
    clock_.jitter += (median_of(round_trips) - (highest - lowest)) / 2;
  }
  bootstrap.send_plain(rank, false);
}

Clock::time_point CommonStart::wait() {
  const std::int64_t last_arrival = context_.bootstrap().reduce(common_time(Clock::now()), MPI_MAX);
  const bool yields = context_.oversubscribed();
  Clock::time_point now = Clock::now();
  agreed_start_ = now + std::min(Duration(last_arrival - common_time(now)), Duration{}) + margin_;
  for (; now < agreed_start_; now = Clock::now()) {
    if (yields) std::this_thread::yield();
  }
  return now;
}

void CommonStart::pool(const Histogram& own, Histogram& pooled) {
  bootstrap::MpiBootstrap& bootstrap = context_.bootstrap();
  Histogram all = Histogram::from_bytes(own.to_bytes(clock_.offset));
  for (int distance = 1; distance < bootstrap.size(); distance *= 2) {
    if (bootstrap.rank() % (2 * distance) != 0)
      return bootstrap.send(bootstrap.rank() - distance, all.to_bytes());
    if (bootstrap.rank() + distance < bootstrap.size())
      all.merge(Histogram::from_bytes(bootstrap.receive(bootstrap.rank() + distance)));
  }
  pooled.merge(all);
}

}  // namespace fabmark::bench
