#include "transport/shm_files.hpp"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "util/host.hpp"

namespace fabmark::transport {

std::string shm_scope() {
  // Two containers on one host may have neither the same /dev/shm nor the same process ids.
  struct stat folder {};
  stat("/dev/shm", &folder);
  return fmt::format("{} {}.{} {} {}", boot_id(), folder.st_dev, folder.st_ino, pid_namespace(), getuid());
}

void remove_shm_files_of(std::uint64_t pid) {
  // A process that has died but not been reaped has no memory map.
  const bool alive = std::ifstream(fmt::format("/proc/{}/maps", pid)).get() != EOF;
  if (alive && pid != static_cast<std::uint64_t>(getpid())) return;
  const std::string prefix = fmt::format("{}:{}:", pid, getuid());
  std::error_code ignored;
  for (const auto& file : std::filesystem::directory_iterator("/dev/shm", ignored)) {
    if (file.path().filename().string().starts_with(prefix)) std::filesystem::remove(file.path(), ignored);
  }
}

}  // namespace fabmark::transport
