#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "bench/apps/peers.hpp"
#include "bench/launch/job.hpp"

namespace fabmark::bench {

inline Share share_of(const Job& job) {
  return {static_cast<std::size_t>(job.rank()), static_cast<std::size_t>(job.size())};
}

/// One back end under one copy of a workload. It plans the workload's reductions and times its iterations.
class Lane {
 public:
  Lane(Job& job, Backend backend) : job_(job), backend_(backend) {}
  Lane(const Lane&) = delete;
  Lane& operator=(const Lane&) = delete;

  /// Its reductions must not outlive the lane.
  Peers peers();

  /// All ranks together. Returns the iteration's row, with the time split into its three parts.
  Result time(const std::function<void()>& iteration);

 private:
  struct Planned {
    Buffer buffer;
    Plan plan;
  };

  Reduction plan(std::size_t count, ReduceOp op);
  std::uint64_t ranks_that_differ() const;

  Job& job_;
  Backend backend_;
  std::shared_ptr<Planned> largest_;
  std::vector<std::int64_t> call_nanoseconds_;
  std::uint64_t bytes_ = 0;
  std::uint64_t iterations_ = 0;
};

}  // namespace fabmark::bench
