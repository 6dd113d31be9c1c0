#pragma once

#include <cstdint>
#include <string>

// The files that the shm provider keeps in /dev/shm.
namespace fabmark::transport {

/// Equal for two processes that can open each other's files.
std::string shm_scope();

/// Removes those of this process, or of one that is dead.
void remove_shm_files_of(std::uint64_t pid);

}  // namespace fabmark::transport
