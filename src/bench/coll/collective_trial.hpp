#pragma once

#include <functional>
#include <vector>

#include "bench/coll/scenario.hpp"
#include "bench/harness/trial.hpp"
#include "bench/launch/common_start.hpp"

namespace fabmark::bench {

/// Times one operation of all ranks. An iteration's time is that of its slowest rank.
class CollectiveTrial : public Trial {
 public:
  struct Subject {
    std::function<void()> operation;
    const Plan& plan;
    Backend backend;
    bool has_result = true;
  };

  CollectiveTrial(Job& job, Scenario& scenario, CommonStart& common_start, Subject subject);

  Limits limits() const override { return {.most = most_iterations}; }
  Tally run(const Batch& batch, Histogram& samples) override;
  void describe(const Tally& tally, Result& row) const override;

 private:
  /// The ranks compare their times after each batch.
  static constexpr std::size_t most_iterations = 2048;

  void iterate(const Batch& batch, std::uint64_t iteration);
  std::uint64_t bytes_sent_between_nodes() const;
  std::string device_path() const;
  std::string settings() const;

  Job& job_;
  Scenario& scenario_;
  CommonStart& common_start_;
  Subject subject_;
  std::vector<std::int64_t> times_;
  std::vector<std::uint64_t> times_slowest_;  // by rank
};

}  // namespace fabmark::bench
