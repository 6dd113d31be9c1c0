#include "bench/replay/step_trial.hpp"

#include <set>
#include <thread>

namespace fabmark::bench {
namespace {

using Microseconds = std::chrono::duration<double, std::micro>;

/// A program writes its input before a call, which takes it out of the readers' caches. The step does so too,
/// as a part of its computing, if that is long enough at a speed that any machine reaches.
bool has_time_to_rewrite(const Scenario& scenario, double compute_us) {
  constexpr double bytes_per_microsecond = 2000;
  return compute_us >= 1 && static_cast<double>(scenario.input_bytes()) <= compute_us * bytes_per_microsecond;
}

}  // namespace

StepTrial::StepTrial(const WorkloadStep& step, const SampledStep& sample, std::vector<Way> ways,
                     bool computes)
    : JobTrial(ways[0].scenario->job, ways[0].scenario->common_start, step.bytes()),
      step_(step),
      sample_(sample),
      ways_(std::move(ways)),
      computes_(computes),
      yields_(ways_[0].scenario->job.context().oversubscribed()) {
  std::set<Group*> groups;
  for (std::size_t call = 0; call < ways_.size(); ++call) {
    Group& group = ways_[call].scenario->group;
    groups.insert(&group);
    queue_of_.push_back(step.calls[call].async ? &queues_[&group] : nullptr);
  }
  if (queues_.empty()) return;
  for (const Group* group : groups)
    hooks_.push_back(group->context().while_waiting.add([this] { advance_queues(); }));
}

Backend StepTrial::backend() const { return detail::Internals::request(*ways_[0].plan).options.backend; }

void StepTrial::prepare(const Batch& batch) {
  for (const Way& way : ways_) way.scenario->prepare(batch.verify);
}

JobTrial::Interval StepTrial::iterate(const Batch& /*batch*/, Clock::time_point start) {
  const auto time_of = [this](double compute_us) {
    return std::chrono::round<Duration>(Microseconds(computes_ ? compute_us : 0));
  };
  Clock::time_point now = start;
  Microseconds whole{};  // what the step would have taken so far, if it were not sampled
  const auto count = [&](Clock::time_point until, double times) {
    whole += (until - std::exchange(now, until)) * times;
  };

  for (const auto& [call, repeat, compute_us] : sample_.turns) {
    const auto [scenario, plan] = ways_[call];
    Queue* const queue = queue_of_[call];
    const bool rewrites = computes_ && queue == nullptr && has_time_to_rewrite(*scenario, compute_us);
    const double stands_for =
        static_cast<double>(step_.calls[call].repeats) / static_cast<double>(sample_.repeats[call]);
    const Duration compute_time = time_of(compute_us);
    for (std::uint64_t i = 0; i < repeat; ++i) {
      if (rewrites) scenario->rewrite_inputs();
      if (compute_time > Duration{}) count(compute_until(now + compute_time), 1 / sample_.share);
      if (queue != nullptr) {
        queue->plans.push_back(plan);
        ++queued_;
        if (queue->plans.size() == 1) start_first(*queue);
      } else {
        plan->run();
        if (scenario->options.read_output) scenario->read_output();
      }
      advance_queues();
      count(Clock::now(), stands_for);
    }
  }
  count(compute_until(now + time_of(sample_.final_compute_us)), 1 / sample_.share);
  await_queues();
  count(std::max(now, last_start_), sample_.backlog_scale);
  count(Clock::now(), 1);
  return {start, start + std::chrono::round<Duration>(whole)};
}

/// As on an accelerator, computing takes a fixed time and leaves this thread free to move data.
Clock::time_point StepTrial::compute_until(Clock::time_point end) {
  Clock::time_point now = Clock::now();
  for (; now < end; now = Clock::now()) {
    advance_queues();
    if (yields_) std::this_thread::yield();
  }
  return now;
}

void StepTrial::start_first(Queue& queue) {
  if (queue.plans.empty()) return;
  last_start_ = Clock::now();
  queue.plans.front()->start();
}

void StepTrial::advance_queues() {
  if (queued_ == 0) return;
  for (auto& [group, queue] : queues_) {
    while (!queue.is_awaited && !queue.plans.empty() &&
           queue.plans.front()->test(queue.plans.front()->tiles() - 1)) {
      queue.plans.pop_front();
      --queued_;
      start_first(queue);
    }
  }
}

/// While a plan waits, its hook advances the other queues.
void StepTrial::await_queues() {
  for (auto& [group, queue] : queues_) {
    for (queue.is_awaited = true; !queue.plans.empty(); start_first(queue)) {
      queue.plans.front()->wait();
      queue.plans.pop_front();
      --queued_;
    }
    queue.is_awaited = false;
  }
}

/// A call in place works on its own last result when it is repeated, so only its own row checks it.
std::uint64_t StepTrial::count_wrong(const Batch& /*batch*/) {
  std::uint64_t wrong = 0;
  for (std::size_t call = 0; call < ways_.size(); ++call) {
    const std::uint64_t repeats = sample_.repeats[call];
    if (repeats == 1 || (repeats > 1 && !step_.calls[call].options.in_place))
      wrong += ways_[call].scenario->count_wrong();
  }
  return wrong;
}

void StepTrial::describe(const Totals& totals, Result& row) const {
  JobTrial::describe(totals, row);
  row.backend = name_of(backend());
  row.algorithm = backend() == Backend::mpi ? "native" : "auto";
  row.bytes = step_.bytes();
  for (const Way& way : ways_) {
    const coll::Network* network = detail::Internals::decision(*way.plan).network;
    if (network != nullptr && (row.provider.empty() || !network->provider().is_shared_memory()))
      row.provider = network->provider().name();
  }
}

}  // namespace fabmark::bench
