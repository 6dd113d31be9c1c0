#pragma once

#include <functional>
#include <vector>

#include "bench/coll/scenario.hpp"
#include "bench/launch/common_start.hpp"
#include "cli/main.hpp"

namespace fabmark::bench {

/// One way of running the scenario, which gets a row of its own.
struct Contender {
  Backend backend;
  Plan plan;
};

/// What the contenders of one size are measured on.
struct Bench {
  Job& job;
  CommonStart& common_start;
  Scenario& scenario;
  std::vector<Contender>& contenders;
  const RowSink& report;
};

/// How each size is measured and shown.
struct Procedure {
  std::function<void(Bench&)> measure;
  Table table;
  std::string legend;
  std::size_t tile_bytes = 0;  ///< for all back ends, unless --tile is given
};

/// The contenders' blocking runs, taking turns.
Procedure side_by_side(const CollectiveOptions& options);

/// Parses the command line and, for each size, has `describe` fill in a scenario and measures it.
ExitStatus run_collective(
    CommandLine& command_line, const CollectiveOptions& options,
    const std::function<void(Scenario&)>& describe,
    const std::function<Procedure(const CollectiveOptions&)>& procedure_for = side_by_side);

}  // namespace fabmark::bench
