#pragma once

#include <functional>

#include "bench/coll/job_trial.hpp"
#include "bench/coll/scenario.hpp"

namespace fabmark::bench {

/// Times one collective.
class CollectiveTrial : public JobTrial {
 public:
  /// `operation` is what is timed. Unless `has_result`, it leaves nothing in the output to check.
  CollectiveTrial(Scenario& scenario, const BackendPlan& planned, std::function<void()> operation,
                  bool has_result = true);

  std::string qualifier() const override { return fmt::format("on the {} back end", name_of(backend_)); }
  void describe(const Totals& totals, Result& row) const override;

 private:
  void prepare(const Batch& batch) final { scenario_.prepare(batch.verify && has_result_); }
  Interval iterate(const Batch& batch, Clock::time_point start) final;
  std::uint64_t count_wrong(const Batch& /*batch*/) final {
    return has_result_ ? scenario_.count_wrong() : 0;
  }
  std::uint64_t count_wrong_in_batch(const Batch& batch) final;
  std::optional<std::uint64_t> network_bytes() const final { return instance_.network_bytes(); }

  bool is_barrier() const { return scenario_.options.collective == coll::Collective::barrier; }
  void describe_settings(Result& row) const;

  Scenario& scenario_;
  const Plan& plan_;
  Backend backend_;
  const coll::BackendInstance& instance_;
  std::function<void()> operation_;
  bool has_result_;
};

}  // namespace fabmark::bench
