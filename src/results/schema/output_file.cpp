#include "results/schema/output_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>
#include <utility>

#include "util/error.hpp"

namespace fabmark::results {

OutputFile::OutputFile(std::string option, std::string path, Mode mode)
    : option_(std::move(option)), path_(std::move(path)), mode_(mode) {
  if (path_ == "-") {
    file_ = Descriptor(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0));
    if (!file_) fail_to_write(errno_text());
    return;
  }
  created_ = access(path_.c_str(), F_OK) != 0;
  const int flags = O_WRONLY | O_CREAT | O_CLOEXEC | (mode == Mode::append ? O_APPEND : 0);
  file_ = Descriptor(open(path_.c_str(), flags, 0666));
  struct stat status {};
  if (!file_ || fstat(file_.get(), &status) != 0) fail_to_write(errno_text());
  rewritable_ = S_ISREG(status.st_mode);
  require_space();
}

OutputFile::~OutputFile() { close(); }

void OutputFile::require_space() {
  // Reserving blocks leaves the contents as they are. Devices such as /dev/full refuse even an empty write.
  constexpr off_t first_rows = 4096;
  const int fd = file_.get();
  const bool refused = rewritable_ ? fallocate(fd, FALLOC_FL_KEEP_SIZE, 0, first_rows) != 0  //
                                   : ::write(fd, "", 0) < 0;
  if (refused && (errno == ENOSPC || errno == EDQUOT)) {
    const std::string reason = errno_text();
    close();
    fail_to_write(reason);
  }
}

void OutputFile::write(std::string_view text, std::string_view trailer) {
  const int fd = file_.get();
  if (!rewritable_) {
    if (!write_all(text)) fail_to_write(errno_text());
  } else {
    if (!written_ && mode_ == Mode::replace && ftruncate(fd, 0) != 0) fail_to_write(errno_text());
    const off_t end = lseek(fd, -static_cast<off_t>(trailer_.size()), SEEK_END);
    if (!write_all(std::string(text).append(trailer))) {
      const std::string reason = errno_text();
      if (ftruncate(fd, end) == 0 && lseek(fd, end, SEEK_SET) == end) write_all(trailer_);
      fail_to_write(reason);
    }
  }
  trailer_ = trailer;
  written_ = true;
}

void OutputFile::close() {
  if (!file_) return;
  if (!rewritable_) write_all(trailer_);
  if (created_ && !written_) unlink(path_.c_str());
  file_ = Descriptor();
}

bool OutputFile::same_file_as(const OutputFile& other) const {
  struct stat mine {};
  struct stat theirs {};
  return rewritable_ && fstat(file_.get(), &mine) == 0 && fstat(other.file_.get(), &theirs) == 0 &&
         mine.st_dev == theirs.st_dev && mine.st_ino == theirs.st_ino;
}

bool OutputFile::write_all(std::string_view text) const {
  while (!text.empty()) {
    const ssize_t count = ::write(file_.get(), text.data(), text.size());
    if (count < 0 && errno != EINTR) return false;
    if (count > 0) text.remove_prefix(static_cast<std::size_t>(count));
  }
  return true;
}

void OutputFile::fail_to_write(std::string_view reason) const {
  if (path_ == "-") fail<UsageError>("cannot write to standard output: {}", reason);
  fail<UsageError>("{}: cannot write '{}': {}", option_, path_, reason);
}

}  // namespace fabmark::results
