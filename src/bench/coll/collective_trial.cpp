#include "bench/coll/collective_trial.hpp"

#include <algorithm>
#include <array>
#include <thread>

#include "coll/plan/internals.hpp"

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

CollectiveTrial::CollectiveTrial(Scenario& scenario, const BackendPlan& planned,
                                 std::function<void()> operation, bool has_result)
    : scenario_(scenario),
      plan_(planned.plan),
      backend_(planned.backend),
      instance_(detail::Internals::backend(plan_)),
      operation_(std::move(operation)),
      has_result_(has_result),
      times_(most_iterations * fields) {}

Totals CollectiveTrial::run(const Batch& batch, Histogram& samples) {
  const Clock::time_point began = Clock::now();
  scenario_.common_start.synchronise();
  const bool checks = batch.verify && has_result_;
  const std::uint64_t sent_before = instance_.network_bytes().value_or(0);
  std::uint64_t wrong = 0;
  for (std::uint64_t iteration = 0; iteration < batch.iterations; ++iteration) {
    scenario_.prepare(checks);
    iterate(batch, iteration);
    if (checks) wrong += scenario_.count_wrong();
  }
  if (batch.verify && scenario_.options.collective == coll::Collective::barrier)
    wrong += count_left_early(batch);

  bootstrap::MpiBootstrap& bootstrap = scenario_.job.bootstrap();
  std::array sums{static_cast<std::int64_t>(wrong),
                  static_cast<std::int64_t>(instance_.network_bytes().value_or(0) - sent_before)};
  bootstrap.reduce(sums, MPI_SUM);
  bootstrap.reduce(std::span(times_).first(batch.iterations * fields), MPI_MAX);
  Totals totals{.iterations = batch.iterations,
                .transfers = batch.iterations,
                .bytes = batch.iterations * scenario_.payload(),
                .wrong = static_cast<std::uint64_t>(sums[0]),
                .network_bytes = static_cast<std::uint64_t>(sums[1]),
                .wall = Duration(bootstrap.reduce((Clock::now() - began).count(), MPI_MAX)),
                .times_slowest = std::vector<std::uint64_t>(bootstrap.size())};

  for (std::uint64_t iteration = 0; iteration < batch.iterations; ++iteration) {
    const std::int64_t* record = &times_[iteration * fields];
    const IterationTimes times{.slowest = Duration(record[time_and_rank] / rank_values),
                               .skew = Duration(record[last_start] + record[minus_first_start]),
                               .span = Duration(record[last_end] + record[minus_first_start])};
    const Duration time =
        iteration_time(times, scenario_.common_start.jitter(), scenario_.job.context().oversubscribed());
    samples.add(Clock::time_point(Duration(-record[minus_first_start])), time);
    totals.elapsed += time;
    totals.skew += times.skew;
    ++totals.times_slowest[record[time_and_rank] % rank_values];
  }
  return totals;
}

/// The barriers that a rank of this group left before the group's last had come. Its first rank counts them.
std::uint64_t CollectiveTrial::count_left_early(const Batch& batch) {
  scenario_.job.group().bootstrap().reduce(std::span(times_).first(batch.iterations * fields), MPI_MAX);
  std::uint64_t early = 0;
  for (std::uint64_t iteration = 0; scenario_.rank == 0 && iteration < batch.iterations; ++iteration) {
    const std::int64_t* record = &times_[iteration * fields];
    if (Duration(record[last_start] + record[minus_first_end]) > 2 * scenario_.common_start.uncertainty())
      ++early;
  }
  return early;
}

void CollectiveTrial::iterate(const Batch& batch, std::uint64_t iteration) {
  Clock::time_point start = scenario_.common_start.wait();
  // A barrier has no data, so its check makes the last rank late and sees that no rank leaves early.
  if (batch.phase == Phase::checking && scenario_.options.collective == coll::Collective::barrier &&
      scenario_.rank == scenario_.ranks - 1) {
    std::this_thread::sleep_for(std::chrono::milliseconds(2) + 4 * scenario_.common_start.uncertainty());
    start = Clock::now();
  }
  operation_();
  if (has_result_ && scenario_.options.read_output) scenario_.read_output();
  const Clock::time_point end = Clock::now();

  std::int64_t* record = &times_[iteration * fields];
  record[time_and_rank] = (end - start).count() * rank_values + scenario_.job.rank();
  record[last_start] = scenario_.common_start.common_time(start);
  record[minus_first_start] = -record[last_start];
  record[last_end] = scenario_.common_start.common_time(end);
  record[minus_first_end] = -record[last_end];
}

void CollectiveTrial::describe(const Totals& totals, Result& row) const {
  const CollectiveOptions& options = scenario_.options;
  const bool is_barrier = options.collective == coll::Collective::barrier;
  scenario_.job.describe(plan_, backend_, row);
  if (const coll::MpiCall call = detail::Internals::request(plan_).mpi_call;
      backend_ == Backend::mpi && call != coll::MpiCall::blocking) {
    // Without --mpi-call the row keeps its name, and so stays comparable with stored ones.
    if (options.mpi_calls.empty()) results::add_note(row.note, fmt::format("{} calls", name_of(call)));
    if (!options.mpi_calls.empty()) row.algorithm = name_of(call);
  }
  row.variant = options.variant();
  if (const coll::DeviceHeap* heap = scenario_.job.group().device_heap())
    append_item(row.variant, "/", heap->device().identity().kind);
  row.bytes = scenario_.input_bytes();
  describe_settings(row);
  if (const std::string& note = detail::Internals::decision(plan_).fallback; !note.empty())
    results::add_note(row.note, note);
  if (is_barrier) row.mb_per_s.reset();
  if (!is_barrier) row.dtype = name_of(options.type);
  if (row.mb_per_s) row.bus_mb_per_s = *row.mb_per_s * scenario_.bus_factor;
  if (totals.iterations == 0) return;
  row.skew_us = in_microseconds(totals.skew) / static_cast<double>(totals.iterations);
  row.slowest_rank = std::ranges::max_element(totals.times_slowest) - totals.times_slowest.begin();
  if (instance_.network_bytes()) row.network_bytes = totals.network_bytes / totals.iterations;
}

void CollectiveTrial::describe_settings(Result& row) const {
  const CollectiveOptions& options = scenario_.options;
  const coll::Decision& decision = detail::Internals::decision(plan_);
  std::string text = options.device.memory == compute::Memory::host
                         ? fmt::format("buffers={}", name_of(options.buffers))
                         : "path=" + decision.device_path;
  if (backend_ != Backend::mpi) {
    const coll::Choices& choices = decision.choices;
    const std::string tile = format_bytes(choices.tile_bytes);
    const bool chooses = choices.direction || choices.private_path;
    const bool tile_given = decision.sources.tile == coll::Source::caller;
    text += fmt::format(" progress={} tile={}", name_of(options.progress),
                        chooses && !tile_given ? "auto" : tile);
    if (chooses) {
      row.chosen = fmt::format(
          "{},{},{}", choices.direction ? name_of(*choices.direction) : name_of(*choices.private_path),
          name_of(*choices.stores), tile);
    }
  }
  if (!options.job.topology.empty()) text += " topology=" + options.job.topology;
  row.settings = text;
}

}  // namespace fabmark::bench
