#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "results/schema/output_file.hpp"

namespace fabmark::results {

/// The collectives of one step of a program, as a workload file has them. docs/replay.md has the format.
struct Workload {
  static constexpr std::string_view first_line = "# A workload for fabmark-replay, written by fabmark.";
  static constexpr std::uint64_t most_file_bytes = 64 * MiB;
  static constexpr std::size_t most_operations = 100'000;

  // Each name gets its own buffers and plans, and each entry of `groups` its own endpoints.
  static constexpr std::size_t most_names = 1000;
  static constexpr std::size_t most_groups = 64;

  /// An option of the collective's program.
  struct Option {
    std::string key;    ///< without its first hyphens: "in-place"
    std::string value;  ///< as on a command line. A matrix has a line for each row
    std::size_t line = 0;

    bool operator==(const Option& other) const { return key == other.key && value == other.value; }
  };

  struct Operation {
    std::string name;
    std::string collective;
    std::string group;  ///< empty for all ranks
    std::vector<Option> options;
    std::uint64_t repeat = 1;
    double compute_us = 0;  ///< before each call
    bool async = false;

    // What a profile measured of one call.
    std::optional<double> transfer_us;
    std::optional<double> waiting_us;

    std::string comment;
    std::size_t line = 0;
  };

  /// What a profile measured of the whole program, as the mean of its ranks.
  struct Profile {
    std::string program;
    double run_us = 0;
    double point_to_point_us = 0;
    double other_mpi_us = 0;
  };

  std::string file;  ///< for messages
  int ranks = 0;
  std::size_t ranks_line = 0;
  std::map<std::string, std::vector<std::vector<int>>> groups;
  std::vector<Operation> operations;
  double final_compute_us = 0;  ///< after the last call
  std::optional<Profile> profile;
  std::vector<std::string> comments;  ///< at the top

  /// Checks all but the collectives and their options. Errors name the file and the line.
  static Workload parse(std::string_view text, const std::string& file);

  std::string text() const;

  /// The ranks that take part in the operation, over all ranks.
  double share_of_ranks(const Operation& operation) const {
    if (operation.group.empty()) return 1;
    std::size_t members = 0;
    for (const std::vector<int>& group : groups.at(operation.group)) members += group.size();
    return static_cast<double>(members) / ranks;
  }
};

/// Where a workload is written. It replaces no file but an earlier one of its kind, as the name may be the
/// user's program or input, given by mistake.
class WorkloadFile {
 public:
  /// Changes nothing, but throws a UsageError now if `path` cannot be written or must not be replaced.
  WorkloadFile(const std::string& option, const std::string& path);

  void write(const Workload& workload) { file_.write_document(workload.text()); }

 private:
  OutputFile file_;
};

}  // namespace fabmark::results
