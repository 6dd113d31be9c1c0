#pragma once

#include <optional>

#include "results/workload/model.hpp"
#include "results/workload/workload.hpp"

namespace fabmark::results {

/// How a model is trained. The job has `tensor` x `data` ranks.
struct TrainingOptions {
  std::uint64_t tensor = 1;
  std::uint64_t data = 1;
  std::uint64_t expert = 1;      ///< so many of the `data` replicas share the experts out
  std::uint64_t tokens = 4096;   ///< of one replica in one step
  std::optional<double> tflops;  ///< of one rank; without it, computing takes no time
  std::uint64_t bucket_bytes = 25 * MiB;
  std::optional<double> zipf;  ///< how much more popular the first experts are
};

/// One forward and one backward pass. docs/replay.md has the formulas.
Workload training_step(const Model& model, const TrainingOptions& options);

}  // namespace fabmark::results
