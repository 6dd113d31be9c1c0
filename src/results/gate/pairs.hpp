#pragma once

#include <array>
#include <chrono>
#include <optional>
#include <string>

#include "results/gate/stopping_rule.hpp"
#include "util/clock.hpp"

namespace fabmark::results {

struct PairOptions {
  PairLimits limits;
  std::optional<std::string> folder;  ///< without it, a new temporary one
  bool append = false;
  bool by_wall_time = false;  ///< a launch's only row is its run time, whatever it prints
  Duration timeout = std::chrono::minutes(30);
};

/// Runs the two commands in pairs, each pair in random order, until the stopping rule ends the run. Keeps
/// what each launch prints. Throws if a launch fails or prints no results, or if the sides have no row in
/// common.
Comparison run_pairs(const std::array<std::string, 2>& commands, const PairOptions& options,
                     CompareOptions compare_options);

}  // namespace fabmark::results
