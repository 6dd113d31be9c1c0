#pragma once

#include <optional>
#include <string>
#include <vector>

#include "bench/apps/dataset.hpp"
#include "bench/launch/job.hpp"
#include "results/schema/output_file.hpp"

// What the workload programs share around their iterations. All ranks call these together.
namespace fabmark::bench {

struct WorkloadOptions {
  std::optional<std::string> data;
  Recipe recipe;  ///< its seed is the whole run's
  std::vector<Backend> backends;
  JobOptions job;
};

void add_options(CommandLine& command_line, WorkloadOptions& options);

Dataset read_dataset(Job& job, const std::string& path);

/// The --data file, or generated rows.
Dataset load_dataset(Job& job, const WorkloadOptions& options);

/// "rows=1797 features=61", which keeps rows of different data apart in a comparison.
std::string describe_size(const Dataset& data);

/// Throws a UsageError on all ranks unless every host has `bytes` for each of its ranks.
void require_memory_on_each_rank(Job& job, std::uint64_t bytes, std::string_view purpose);

/// A file with a number for each row of a data set, in the order of the rows. Without a path it does nothing.
class RowFile {
 public:
  /// Fails now if the file cannot be written, or if any output of the program would overwrite another of its
  /// files.
  RowFile(Job& job, const std::string& option, const std::optional<std::string>& path,
          const WorkloadOptions& options, const std::optional<std::string>& other_input = {});

  /// Takes the numbers of this rank's rows.
  void write(std::span<const double> own, std::size_t total_rows);

 private:
  Job& job_;
  bool wanted_;
  std::optional<results::OutputFile> file_;
};

}  // namespace fabmark::bench
