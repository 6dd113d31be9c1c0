#pragma once

#include <string>
#include <vector>

#include "results/accept/acceptance.hpp"
#include "results/accept/kept_run.hpp"

namespace fabmark::results {

/// Checks that a known good run just passes: each limit is the worst figure of its rows.
struct GoodRun {
  std::vector<Check> checks;
  std::vector<std::string> errors;  ///< why the run is not good after all, such as wrong data

  /// The same checks, with new limits.
  static GoodRun of(const Acceptance& acceptance);

  /// A check for each kind of row, on the figure that fabmark-compare compares. A rail's links share theirs.
  static GoodRun of(const StoredResults& stored);
};

}  // namespace fabmark::results
