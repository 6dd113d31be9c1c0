#pragma once

#include <string>
#include <vector>

#include "cli/command_line.hpp"
#include "results/compare/comparison.hpp"
#include "results/document/outputs.hpp"

// What fabmark-compare and fabmark-ab share: the options, the verdict files and the exit status.
namespace fabmark::results {

struct GateOptions {
  std::vector<std::string> sides;
  CompareOptions compare;
  bool strict = false;
  DocumentOptions outputs;
};

/// --threshold, --metric and --ignore.
void add_options(cli::CommandLine& command_line, CompareOptions& options);

/// Adds the gate's options and parses the command line, which must name two sides.
GateOptions parse_gate_options(cli::CommandLine& command_line, const std::string& sides_usage,
                               const std::string& sides_help);

class Gate {
 public:
  /// Opens the outputs, so that a bad one is found before any work is done.
  explicit Gate(const GateOptions& options);

  /// Writes the verdicts.
  ExitStatus report(const Comparison& comparison);

 private:
  bool strict_;
  VerdictWriter writer_;
};

}  // namespace fabmark::results
