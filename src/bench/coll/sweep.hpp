#pragma once

#include <functional>
#include <string>
#include <vector>

#include "bench/coll/scenario.hpp"
#include "bench/harness/sweep.hpp"
#include "cli/main.hpp"

namespace fabmark::bench {

/// How the plans of each size are timed and shown.
struct TimingMethod {
  std::function<void(Scenario&, Point&)> add_trials;
  Table table;
  std::vector<std::string> legend;        ///< for a log
  std::size_t tile_bytes = 0;             ///< for all back ends, unless --tile is given
  bool computes = false;                  ///< whether it runs a computation beside the collective
  std::function<void(Reporter&)> finish;  ///< if set, rank 0 calls it after the last row
  ScreenLayout screen;
  std::string screen_legend;
};

/// All ranks together. Runs before anything is measured, so that a sweep does not run out of memory half-way.
void require_memory_for_largest(Job& job, const CollectiveOptions& options, const std::vector<Size>& sizes);
void require_memory_on_ranks(Job& job, std::uint64_t bytes, std::string_view purpose);

/// Times Plan::run.
TimingMethod blocking_runs(const CollectiveOptions& options);

/// Adds the options that all collectives share, parses the command line and, for each size, has `describe`
/// fill in a scenario and measures it.
ExitStatus run_collective(
    CommandLine& command_line, CollectiveOptions& options, const std::function<void(Scenario&)>& describe,
    const std::function<TimingMethod(const CollectiveOptions&)>& method_for = blocking_runs);

}  // namespace fabmark::bench
