#include "bench/coll/collective_trial.hpp"

#include <thread>

#include "bench/coll/wire_time.hpp"
#include "coll/plan/internals.hpp"

namespace fabmark::bench {

CollectiveTrial::CollectiveTrial(Scenario& scenario, const BackendPlan& planned,
                                 std::function<void()> operation, bool has_result)
    : JobTrial(scenario.job, scenario.common_start, scenario.payload()),
      scenario_(scenario),
      plan_(planned.plan),
      backend_(planned.backend),
      instance_(detail::Internals::backend(plan_)),
      operation_(std::move(operation)),
      has_result_(has_result) {}

JobTrial::Interval CollectiveTrial::iterate(const Batch& batch, Clock::time_point start) {
  // A barrier has no data, so its check makes the last rank late and sees that no rank leaves early.
  if (batch.phase == Phase::checking && is_barrier() && scenario_.rank == scenario_.ranks - 1) {
    std::this_thread::sleep_for(std::chrono::milliseconds(2) + 4 * scenario_.common_start.uncertainty());
    start = Clock::now();
  }
  operation_();
  if (has_result_ && scenario_.options.read_output) scenario_.read_output();
  return {start, Clock::now()};
}

std::uint64_t CollectiveTrial::count_wrong_in_batch(const Batch& batch) {
  return is_barrier() ? count_left_early(batch, scenario_.group.context().bootstrap()) : 0;
}

void CollectiveTrial::describe(const Totals& totals, Result& row) const {
  const CollectiveOptions& options = scenario_.options;
  JobTrial::describe(totals, row);
  scenario_.job.describe(plan_, backend_, row);
  if (const coll::MpiCall call = detail::Internals::request(plan_).mpi_call;
      backend_ == Backend::mpi && call != coll::MpiCall::blocking) {
    // Without --mpi-call the row keeps its name, and so stays comparable with stored ones.
    if (options.mpi_calls.empty()) results::add_note(row.note, fmt::format("{} calls", name_of(call)));
    if (!options.mpi_calls.empty()) row.algorithm = name_of(call);
  }
  row.variant = options.variant();
  if (const coll::DeviceHeap* heap = scenario_.group.context().device_heap())
    append_item(row.variant, "/", heap->device().identity().kind);
  row.bytes = scenario_.input_bytes();
  describe_settings(row);
  if (const std::string& note = detail::Internals::decision(plan_).fallback; !note.empty())
    results::add_note(row.note, note);
  if (is_barrier()) row.mb_per_s.reset();
  if (!is_barrier()) row.dtype = name_of(options.type);
  if (row.mb_per_s) row.bus_mb_per_s = *row.mb_per_s * scenario_.bus_factor;
  const LinkSpeeds& speeds = scenario_.job.link_speeds();
  set_limit(row, scenario_.traffic.least_microseconds(speeds), speeds);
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
