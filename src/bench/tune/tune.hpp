#pragma once

#include <optional>
#include <string>
#include <vector>

#include "bench/coll/sweep_options.hpp"

namespace fabmark::bench {

struct TuneOptions {
  std::optional<std::string> workload_file;
  std::optional<std::string> table_file;
  std::optional<std::string> mpi_rules_file;
  bool print = false;
  std::vector<coll::Collective> collectives;
  std::vector<BufferKind> buffers;
  std::vector<coll::InPlace> places;
  DataType type = DataType::fp32;
  Duration time_limit = std::chrono::minutes(3);
  SweepOptions sweep;
  JobOptions job;
};

void add_options(CommandLine& command_line, TuneOptions& options);

/// The whole of fabmark-tune, on one rank.
void tune(Job& job, const TuneOptions& options);

}  // namespace fabmark::bench
