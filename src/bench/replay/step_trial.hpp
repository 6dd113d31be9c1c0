#pragma once

#include <deque>
#include <map>

#include "bench/coll/job_trial.hpp"
#include "bench/coll/scenario.hpp"
#include "bench/replay/sampled_step.hpp"

namespace fabmark::bench {

/// Times a step on one back end. Of a sampled step, it gives the time that the whole would take.
class StepTrial final : public JobTrial {
 public:
  /// How one of the step's calls is made.
  struct Way {
    Scenario* scenario;
    Plan* plan;
  };

  /// `ways` has one for each call. Unless it `computes`, the calls follow each other at once.
  StepTrial(const WorkloadStep& step, const SampledStep& sample, std::vector<Way> ways, bool computes);

  std::string qualifier() const override { return fmt::format("on the {} back end", name_of(backend())); }
  void describe(const Totals& totals, Result& row) const override;

 private:
  /// The async calls of one communicator, which run one after another.
  struct Queue {
    std::deque<Plan*> plans;  ///< the first is running
    bool is_awaited = false;
  };

  void prepare(const Batch& batch) override;
  Interval iterate(const Batch& batch, Clock::time_point start) override;
  std::uint64_t count_wrong(const Batch& batch) override;

  Backend backend() const;
  Clock::time_point compute_until(Clock::time_point end);
  void start_first(Queue& queue);
  void advance_queues();
  void await_queues();

  const WorkloadStep& step_;
  const SampledStep& sample_;
  std::vector<Way> ways_;
  bool computes_;
  bool yields_;
  std::vector<Queue*> queue_of_;  // by call; null for a blocking one
  std::map<const Group*, Queue> queues_;
  std::size_t queued_ = 0;
  Clock::time_point last_start_;  // of an async call
  std::vector<Hook> hooks_;
};

}  // namespace fabmark::bench
