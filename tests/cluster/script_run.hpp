#pragma once

#include <map>
#include <string>
#include <vector>

#include "support/process.hpp"

namespace fabmark::test {

/// What a script left behind: its status, what it printed, and the files that it wrote.
struct ScriptRun {
  Outcome outcome;
  std::map<std::string, std::string> files;

  /// Throws, with all that the script printed, if it wrote no such file.
  const std::string& file(const std::string& name) const;
  std::vector<Row> rows(const std::string& name) const { return parse_csv(file(name)); }
};

/// Saves `script` as ../script of an empty folder, and in that folder runs `command`, which must run the
/// script and stop by itself. The built programs and scripts/ are on PATH.
ScriptRun run_script(const std::string& command, const std::string& script);

}  // namespace fabmark::test

#define SKIP_WITHOUT_PROGRAM(name)                    \
  if (::fabmark::test::run("hash " name).status != 0) \
  GTEST_SKIP() << "no " name ": run scripts/install-packages cluster"
