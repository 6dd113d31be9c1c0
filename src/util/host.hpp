#pragma once

#include <cstdint>
#include <filesystem>
#include <set>
#include <string>

// What the kernel says of this machine and this process.
namespace fabmark {
inline namespace util {

std::string host_name();
std::string cpu_model();

/// The CPUs that this process may run on, as "0-3,8".
std::string cpu_binding();

/// The shared libraries that this process has loaded, with symbolic links followed.
std::set<std::filesystem::path> loaded_libraries();

/// Equal for processes under one kernel, whatever their containers and host names.
std::string boot_id();

/// Equal for processes that have the same network interfaces, and so one loopback, whatever their host names.
std::uint64_t network_id();

/// Equal for processes whose steady clocks show the same time.
std::uint64_t clock_id();

/// Under one kernel, equal for processes that mean the same by a process id.
std::uint64_t pid_namespace();

}  // namespace util
}  // namespace fabmark
