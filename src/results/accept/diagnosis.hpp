#pragma once

#include "results/accept/acceptance.hpp"

namespace fabmark::results {

/// Why a cluster failed, for someone who signs for its delivery.
struct Diagnosis {
  std::string cause;  ///< in one sentence; empty if all checks passed
  std::string next_step;
};

Diagnosis diagnose(const Acceptance& acceptance);

}  // namespace fabmark::results
