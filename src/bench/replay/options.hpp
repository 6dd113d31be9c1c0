#pragma once

#include "bench/coll/sweep_options.hpp"
#include "results/workload/training_step.hpp"

namespace fabmark::bench {

struct ReplayOptions {
  std::optional<std::string> file;
  std::optional<std::string> model_file;
  results::TrainingOptions training;
  std::optional<std::string> written_file;
  bool estimate = false;
  std::vector<Backend> backends;
  std::string mpi_algorithms;
  SweepOptions sweep;
  JobOptions job;
};

void add_options(CommandLine& command_line, ReplayOptions& options);

/// Throws a UsageError for options that do not go together.
void validate(const CommandLine& command_line, const ReplayOptions& options);

/// The training step that --model asks for. `config` is that file's text.
results::Workload model_workload(const ReplayOptions& options, std::string_view config);

}  // namespace fabmark::bench
