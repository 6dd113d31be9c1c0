#include "cluster/guest.hpp"

#include <fmt/core.h>

#include <filesystem>
#include <stdexcept>

namespace fabmark::test {

const std::string& Aftermath::file(const std::string& name) const {
  if (files.contains(name)) return files.at(name);
  throw std::runtime_error(fmt::format("the script wrote no {}\n{}{}", name, outcome.out, outcome.err));
}

Aftermath run_in_guest(const std::string& script) {
  const TempDir folder;
  write_file(folder / "script", script);
  std::filesystem::create_directory(folder / "files");
  // The tool stops itself after 600 s, once it has fetched its kernel.
  Process guest(
      fmt::format("PATH=$PATH:'{}/scripts' GUEST_OUT='{}' exec rdma-guest 'cd $OUT/files && bash ../script'",
                  FABMARK_SOURCE_DIR, folder.path()));
  Aftermath aftermath{guest.wait(std::chrono::seconds(840))};
  for (const auto& entry : std::filesystem::directory_iterator(folder / "files")) {
    if (entry.is_regular_file()) aftermath.files[entry.path().filename()] = read_file(entry.path());
  }
  return aftermath;
}

}  // namespace fabmark::test
