#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "util/descriptor.hpp"

// The system calls that all kinds of output share. Failures are std::system_errors.
namespace fabmark::results {

/// Returns a system call's result, or throws with `errno` if it is negative.
long checked(long result);

Descriptor open_file(const std::filesystem::path& path, int flags);

/// Writes all of `text`, at `offset` if one is given. Waits if the descriptor is non-blocking and full.
void write_all(const Descriptor& file, std::string_view text, std::optional<off_t> offset = {});

/// Sends what was written to an NFS server, which only then reports a full disk. Costs nothing on a local
/// disk.
void flush_to_server(const Descriptor& file);

/// The absolute path of the file that `path` leads to, which need not exist yet. A name of an open
/// descriptor, such as /dev/stdout or /dev/fd/3, ends as /proc/PID/fd/N.
std::filesystem::path follow_symlinks(const std::filesystem::path& path);

/// Whether a result of follow_symlinks names an open descriptor of any process.
bool names_descriptor(const std::filesystem::path& target);

/// The descriptor of this process that `path` stands for: it is "-", a name such as /dev/fd/3, or the regular
/// file that standard output or standard error is redirected to.
std::optional<int> own_descriptor(const std::string& path);

inline bool is_standard_output(const std::string& path) { return own_descriptor(path) == STDOUT_FILENO; }

/// Whether two paths lead to one regular file, or would once it is created.
bool same_file(const std::string& first, const std::string& second);

}  // namespace fabmark::results
