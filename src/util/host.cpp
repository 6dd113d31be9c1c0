#include "util/host.hpp"

#include <link.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <fstream>

#include "util/text.hpp"

namespace fabmark {
inline namespace util {
namespace {

/// The value of the first "key : value" line in a kernel file.
std::string kernel_field(const char* path, std::string_view key) {
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with(key)) return std::string(text_after(line, ":").value_or(""));
  }
  return "";
}

std::uint64_t inode_of(const char* path) {
  struct stat status {};
  stat(path, &status);
  return status.st_ino;
}

}  // namespace

std::string host_name() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return printable(name.data());  // it also goes into CSV, which may be shown on a terminal
}

std::string cpu_model() { return kernel_field("/proc/cpuinfo", "model name"); }

std::string cpu_binding() { return kernel_field("/proc/self/status", "Cpus_allowed_list"); }

std::set<std::filesystem::path> loaded_libraries() {
  std::set<std::filesystem::path> files;
  for (const link_map* library = _r_debug.r_map; library != nullptr; library = library->l_next) {
    // The program itself and the kernel's vDSO have no file name here.
    std::error_code no_file;
    const std::filesystem::path file = std::filesystem::canonical(library->l_name, no_file);
    if (!no_file) files.insert(file);
  }
  return files;
}

std::string boot_id() {
  std::string id;
  std::ifstream("/proc/sys/kernel/random/boot_id") >> id;
  return id;
}

std::uint64_t network_id() {
  return std::hash<std::string>()(boot_id() + std::to_string(inode_of("/proc/self/ns/net")));
}

std::uint64_t clock_id() {
  return std::hash<std::string>()(boot_id() + std::to_string(inode_of("/proc/self/ns/time")));
}

std::uint64_t pid_namespace() { return inode_of("/proc/self/ns/pid"); }

}  // namespace util
}  // namespace fabmark
