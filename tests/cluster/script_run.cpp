#include "cluster/script_run.hpp"

#include <fmt/core.h>

#include <filesystem>
#include <stdexcept>

namespace fabmark::test {

const std::string& ScriptRun::file(const std::string& name) const {
  if (files.contains(name)) return files.at(name);
  throw std::runtime_error(fmt::format("the script wrote no {}\n{}{}", name, outcome.out, outcome.err));
}

ScriptRun run_script(const std::string& command, const std::string& script) {
  const TempDir folder;
  write_file(folder / "script", script);
  std::filesystem::create_directory(folder / "files");
  Process process(
      fmt::format("cd '{}'; PATH=$PATH:'{}/scripts' {}", folder / "files", FABMARK_SOURCE_DIR, command));
  ScriptRun ran{process.wait(std::chrono::minutes(14))};
  for (const auto& entry : std::filesystem::directory_iterator(folder / "files")) {
    if (entry.is_regular_file()) ran.files[entry.path().filename()] = read_file(entry.path());
  }
  return ran;
}

}  // namespace fabmark::test
