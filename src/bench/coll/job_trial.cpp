#include "bench/coll/job_trial.hpp"

#include <algorithm>
#include <array>

namespace fabmark::bench {
namespace {

/// What a rank records of an iteration. Minima are negated, so that one MPI_MAX reduces all fields.
enum Field : std::size_t { time_and_rank, last_start, minus_first_start, minus_first_end, last_end, fields };

constexpr std::int64_t rank_values = topo::max_ranks;

/// Ranks that have a core each start within a fraction of this.
constexpr Duration most_skew = std::chrono::microseconds(10);

}  // namespace

Duration iteration_time(const IterationTimes& times, Duration jitter, bool oversubscribed) {
  const bool together = !oversubscribed && times.skew <= most_skew && times.skew + jitter <= times.slowest;
  return together ? times.slowest : times.span + jitter;
}

JobTrial::JobTrial(Job& job, CommonStart& common_start, std::uint64_t payload)
    : job_(job), common_start_(common_start), payload_(payload), times_(most_iterations * fields) {}

Totals JobTrial::run(const Batch& batch, Histogram& samples) {
  const Clock::time_point began = Clock::now();
  common_start_.synchronise();
  const std::uint64_t sent_before = network_bytes().value_or(0);
  std::uint64_t wrong = 0;
  for (std::uint64_t iteration = 0; iteration < batch.iterations; ++iteration) {
    prepare(batch);
    record(iteration, iterate(batch, common_start_.wait()));
    if (batch.verify) wrong += count_wrong(batch);
  }
  if (batch.verify) wrong += count_wrong_in_batch(batch);

  bootstrap::MpiBootstrap& bootstrap = job_.bootstrap();
  std::array sums{static_cast<std::int64_t>(wrong),
                  static_cast<std::int64_t>(network_bytes().value_or(0) - sent_before)};
  bootstrap.reduce(sums, MPI_SUM);
  bootstrap.reduce(std::span(times_).first(batch.iterations * fields), MPI_MAX);
  Totals totals{.iterations = batch.iterations,
                .transfers = batch.iterations,
                .bytes = batch.iterations * payload_,
                .wrong = static_cast<std::uint64_t>(sums[0]),
                .network_bytes = static_cast<std::uint64_t>(sums[1]),
                .wall = Duration(bootstrap.reduce((Clock::now() - began).count(), MPI_MAX)),
                .times_slowest = std::vector<std::uint64_t>(bootstrap.size())};

  for (std::uint64_t iteration = 0; iteration < batch.iterations; ++iteration) {
    const std::int64_t* recorded = &times_[iteration * fields];
    const IterationTimes times{.slowest = Duration(recorded[time_and_rank] / rank_values),
                               .skew = Duration(recorded[last_start] + recorded[minus_first_start]),
                               .span = Duration(recorded[last_end] + recorded[minus_first_start])};
    const Duration time = iteration_time(times, common_start_.jitter(), job_.context().oversubscribed());
    samples.add(Clock::time_point(Duration(-recorded[minus_first_start])), time);
    totals.elapsed += time;
    totals.skew += times.skew;
    ++totals.times_slowest[recorded[time_and_rank] % rank_values];
  }
  return totals;
}

std::uint64_t JobTrial::count_left_early(const Batch& batch, bootstrap::MpiBootstrap& group) {
  group.reduce(std::span(times_).first(batch.iterations * fields), MPI_MAX);
  std::uint64_t early = 0;
  for (std::uint64_t iteration = 0; group.rank() == 0 && iteration < batch.iterations; ++iteration) {
    const std::int64_t* recorded = &times_[iteration * fields];
    if (Duration(recorded[last_start] + recorded[minus_first_end]) > 2 * common_start_.uncertainty()) ++early;
  }
  return early;
}

void JobTrial::record(std::uint64_t iteration, Interval interval) {
  const auto [start, end] = interval;
  std::int64_t* recorded = &times_[iteration * fields];
  recorded[time_and_rank] = (end - start).count() * rank_values + job_.rank();
  recorded[last_start] = common_start_.common_time(start);
  recorded[minus_first_start] = -recorded[last_start];
  recorded[last_end] = common_start_.common_time(end);
  recorded[minus_first_end] = -recorded[last_end];
}

void JobTrial::describe(const Totals& totals, Result& row) const {
  if (totals.iterations == 0) return;
  row.skew_us = in_microseconds(totals.skew) / static_cast<double>(totals.iterations);
  row.slowest_rank = std::ranges::max_element(totals.times_slowest) - totals.times_slowest.begin();
  if (network_bytes()) row.network_bytes = totals.network_bytes / totals.iterations;
}

}  // namespace fabmark::bench
