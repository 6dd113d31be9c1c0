#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "results/accept/variables.hpp"
#include "results/document/outputs.hpp"
#include "util/clock.hpp"

// The options of fabmark-accept, and its two jobs.
namespace fabmark::results {

struct AcceptOptions {
  std::optional<std::string> limits;  ///< only --write-limits can do without
  std::vector<std::string> results;
  Variables variables;
  std::optional<std::string> folder;
  Duration timeout = std::chrono::minutes(10);
  DocumentOptions outputs;
  std::optional<std::string> new_limits;
  double margin_percent = 10;
};

AcceptOptions parse_accept_options(cli::CommandLine& command_line);

/// Runs the checks, or judges the results, and writes the verdicts.
ExitStatus give_verdicts(const AcceptOptions& options);

/// Takes the same rows for a known good run, and writes a limits file that they pass.
ExitStatus write_limits(const AcceptOptions& options);

}  // namespace fabmark::results
