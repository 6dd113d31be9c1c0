#pragma once

#include <map>
#include <string>
#include <vector>

#include "support/process.hpp"

namespace fabmark::test {

/// What a script left behind: its status, what it printed, and the files that it wrote.
struct Aftermath {
  Outcome outcome;
  std::map<std::string, std::string> files;

  /// Throws, with all that the script printed, if it wrote no such file.
  const std::string& file(const std::string& name) const;
  std::vector<Row> rows(const std::string& name) const { return parse_csv(file(name)); }
};

/// Runs a bash script in one boot of scripts/rdma-guest, which has the cards rxe0 (10.9.0.1) and rxe1
/// (10.9.0.2). It starts in an empty folder, with the built programs and scripts/ on PATH. Both of its
/// streams come back as `outcome.out`.
Aftermath run_in_guest(const std::string& script);

}  // namespace fabmark::test
