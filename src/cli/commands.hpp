#pragma once

#include <string>
#include <vector>

namespace fabmark::cli {

struct Command {
  std::string group;
  std::string name;
  std::string summary;
  bool built;  ///< false for one that needs MPI, in a build without it
};

/// The whole of `fabmark`: lists the commands, or replaces this process with fabmark-COMMAND from its own
/// folder.
int run_command(int argc, char** argv, const std::vector<Command>& commands);

}  // namespace fabmark::cli
