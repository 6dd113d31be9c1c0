#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "bench/apps/reducer.hpp"
#include "bench/launch/job.hpp"

namespace fabmark::bench {

inline Shard shard_of(const Job& job) {
  return {static_cast<std::size_t>(job.rank()), static_cast<std::size_t>(job.size())};
}

/// Plans an application's allreduces on one back end, and times the application's iterations.
class TimedBackend {
 public:
  TimedBackend(Job& job, Backend backend) : job_(job), backend_(backend) {}
  TimedBackend(const TimedBackend&) = delete;
  TimedBackend& operator=(const TimedBackend&) = delete;

  /// The reductions that it plans must not outlive this object.
  Reducer reducer();

  /// All ranks together. Returns the iteration's row, with the time split into compute, communication and
  /// waiting.
  Result time(const std::function<void()>& iteration);

  /// One line on all iterations so far, with the speed-up over `baseline` unless that is null.
  std::string summary(const TimedBackend* baseline) const;

  Backend backend() const { return backend_; }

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
  Duration elapsed_{};
  Duration compute_{};
  Duration communication_{};
};

}  // namespace fabmark::bench
