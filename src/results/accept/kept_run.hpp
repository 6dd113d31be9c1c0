#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "results/accept/acceptance.hpp"

// The folder in which a run keeps what its commands printed and how they failed, and judging it again.
namespace fabmark::results {

/// The files of one check. Every reader of a folder passes over names that end in .err.
struct KeptFiles {
  std::filesystem::path out;
  std::filesystem::path err;
  std::filesystem::path unreadable;  ///< `out` gets this name if it holds no results
  std::filesystem::path failure;     ///< one line, for a failure that the rows do not show

  KeptFiles(const std::filesystem::path& folder, const Check& check);
};

/// Makes the folder, or a temporary one. Throws if a run would overwrite a file there.
std::filesystem::path make_output_folder(const std::optional<std::string>& wanted,
                                         std::span<const Check> checks);

/// What the files and folders of a command line hold.
struct StoredResults {
  std::string name;  ///< for messages and the page
  std::vector<std::filesystem::path> files;
  std::map<std::filesystem::path, std::string> failures;  ///< of kept runs, by the check's KeptFiles::out

  explicit StoredResults(const std::vector<std::string>& paths);

  /// A file that a check of the same number and name has kept goes to the checks of that command, as it did
  /// in the run. Any other goes to all checks. Each failure fails its check, or else gets a line of its own.
  void give_to(Acceptance& acceptance) const;

  /// The output of a failed command may be empty or cut short, which is then no error.
  void read(std::vector<std::filesystem::path> some, const ResultSink& sink) const;
};

}  // namespace fabmark::results
