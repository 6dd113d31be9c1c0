#include "results/schema/file_io.hpp"

#include <fcntl.h>
#include <poll.h>

#include <cerrno>
#include <system_error>

#include "util/text.hpp"

namespace fabmark::results {

namespace fs = std::filesystem;

long checked(long result) {
  if (result < 0) throw std::system_error(errno, std::generic_category());
  return result;
}

Descriptor open_file(const fs::path& path, int flags) {
  return Descriptor(static_cast<int>(checked(open(path.c_str(), flags | O_CLOEXEC | O_NOCTTY, 0666))));
}

void write_all(const Descriptor& file, std::string_view text, std::optional<off_t> offset) {
  while (!text.empty()) {
    const ssize_t count = offset ? pwrite(file.get(), text.data(), text.size(), *offset)
                                 : write(file.get(), text.data(), text.size());
    if (count < 0 && (errno == EAGAIN || errno == EINTR)) {
      pollfd writable{file.get(), POLLOUT, 0};
      poll(&writable, 1, -1);
      continue;
    }
    text.remove_prefix(static_cast<std::size_t>(checked(count)));
    if (offset) *offset += count;
  }
}

void flush_to_server(const Descriptor& file) {
  checked(close(static_cast<int>(checked(fcntl(file.get(), F_DUPFD_CLOEXEC, 0)))));
}

bool names_descriptor(const fs::path& target) {
  return target.string().starts_with("/proc/") && target.parent_path().filename() == "fd";
}

fs::path follow_symlinks(const fs::path& path) {
  constexpr int most_symlinks = 40;  // as in Linux, whose open() then reports the loop
  std::error_code unreadable;        // left for open() to report
  fs::path target = fs::absolute(path, unreadable);
  for (int followed = 0; followed < most_symlinks; ++followed) {
    const fs::path folder = fs::canonical(target.parent_path(), unreadable);
    if (unreadable) break;
    target = folder / target.filename();
    if (names_descriptor(target) || !fs::is_symlink(target, unreadable)) break;
    target = folder / fs::read_symlink(target, unreadable);
  }
  return target;
}

std::optional<int> own_descriptor(const std::string& path) {
  if (path == "-") return STDOUT_FILENO;
  const fs::path target = follow_symlinks(path);
  const std::string name = target.filename();
  if (is_digits(name) && name.size() < 10 && target == follow_symlinks("/proc/self/fd/" + name))
    return std::stoi(name);
  for (const int fd : {STDOUT_FILENO, STDERR_FILENO}) {
    if (same_file(path, "/proc/self/fd/" + std::to_string(fd))) return fd;
  }
  return std::nullopt;
}

bool same_file(const std::string& first, const std::string& second) {
  std::error_code absent;
  if (!fs::exists(first, absent)) return follow_symlinks(first) == follow_symlinks(second);
  return fs::is_regular_file(first, absent) && fs::equivalent(first, second, absent);
}

}  // namespace fabmark::results
