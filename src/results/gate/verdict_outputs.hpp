#pragma once

#include <array>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "cli/command_line.hpp"
#include "results/schema/output_file.hpp"

// The options --markdown, --junit and --json, and the files that they name.
namespace fabmark::results {

enum class VerdictFormat { markdown, junit, json, terminal };

/// The file of each format but the terminal's; "-" is standard output.
using VerdictPaths = std::array<std::optional<std::string>, 3>;

void add_options(cli::CommandLine& command_line, VerdictPaths& paths);

/// In `--json FIRST SECOND`, the parser takes FIRST for the option's file. This makes it the first of the
/// `positional` arguments again.
void recover_first_argument(const cli::CommandLine& command_line, VerdictPaths& paths,
                            std::vector<std::string>& positional);

/// Whether this is a folder, or a file of results or samples.
bool holds_results(const std::string& path);

/// Like `recover_first_argument`, for a program with any number of `inputs`, as in `--json *.csv`: an
/// option's file is an input if it holds results.
void recover_inputs(VerdictPaths& paths, std::vector<std::string>& inputs);

class VerdictOutputs {
 public:
  /// Opens the files, so that a bad one is found before any work is done. None may be one of the `inputs`.
  VerdictOutputs(const VerdictPaths& paths, const std::vector<std::string>& inputs);

  /// Writes each file, and the terminal's text unless one of them is standard output.
  void write(const std::function<std::string(VerdictFormat)>& text_in);

 private:
  std::array<std::optional<OutputFile>, 3> files_;
  bool prints_ = true;
};

/// Throws if writing to `output` would destroy one of the inputs, which are files or folders.
void require_not_an_input(const std::string& option, const std::string& output,
                          const std::vector<std::string>& inputs);

}  // namespace fabmark::results
